package tap

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
)

// upstream is the way to the API server. client-go shares its connections between taps.
type upstream struct {
	url *url.URL
	// single and streams act as the subject; own makes the tap's own reads.
	// HTTP/1.1 costs both ends less for each request, and HTTP/2 spares each watch a connection.
	single, streams, own http.RoundTripper
}

func newUpstream(config *rest.Config, user string) (*upstream, error) {
	config = rest.CopyConfig(config)
	config.DisableCompression = true // The subject's own Accept-Encoding decides.
	config.UserAgent = ""            // So does its User-Agent, which names its field manager.
	address, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	u := &upstream{url: address}
	if u.own, err = rest.TransportFor(config); err != nil {
		return nil, err
	}
	if user != "" {
		config.Impersonate = rest.ImpersonationConfig{UserName: user}
	}
	if u.streams, err = rest.TransportFor(config); err != nil {
		return nil, err
	}
	config.NextProtos = []string{"http/1.1"}
	u.single, err = rest.TransportFor(config)
	return u, err
}

// send forwards a request that the tap owns.
func (u *upstream) send(request *http.Request) (*http.Response, error) {
	return u.single.RoundTrip(u.addressed(request))
}

// watch is send for a watch.
func (u *upstream) watch(request *http.Request) (*http.Response, error) {
	return u.streams.RoundTrip(u.addressed(request))
}

func (u *upstream) addressed(request *http.Request) *http.Request {
	retarget(request.URL, u.url)
	request.Host, request.RequestURI = "", ""
	request.Header.Del("Authorization")
	if accept := request.Header.Get("Accept"); strings.Contains(accept, "cbor") {
		// Clients that ask for CBOR read JSON too, as they must with most servers.
		others := slices.DeleteFunc(strings.Split(accept, ","), func(s string) bool { return strings.Contains(s, "cbor") })
		request.Header.Set("Accept", strings.Join(append(others, jsonType), ","))
	}
	return request
}

// revision returns the present revision of the storage behind a collection, or 0 if it cannot be read.
func (u *upstream) revision(ctx context.Context, collection string) uint64 {
	ctx, cancel := context.WithTimeout(ctx, reopenPatience)
	defer cancel()
	address := &url.URL{Path: collection, RawQuery: "limit=1"}
	retarget(address, u.url)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return 0
	}
	reply, err := transport.NewUserAgentRoundTripper("reconverge", u.own).RoundTrip(request)
	if err != nil {
		return 0
	}
	defer reply.Body.Close()
	var list struct{ Metadata metav1.ListMeta }
	if json.NewDecoder(reply.Body).Decode(&list) != nil {
		return 0
	}
	return parseRevision(list.Metadata.ResourceVersion)
}

// retarget moves an address below base.
func retarget(address, base *url.URL) {
	address.Scheme, address.Host = base.Scheme, base.Host
	if address.RawPath != "" {
		address.RawPath = strings.TrimSuffix(base.EscapedPath(), "/") + address.RawPath
	}
	address.Path = strings.TrimSuffix(base.Path, "/") + address.Path
}

func parseRevision(resourceVersion string) uint64 {
	revision, err := strconv.ParseUint(resourceVersion, 10, 64)
	if err != nil {
		return 0
	}
	return revision
}
