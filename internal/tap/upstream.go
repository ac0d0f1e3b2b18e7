package tap

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"k8s.io/client-go/rest"
)

const asAdministrator = "X-Reconverge-Waiver"

// upstream is the way to the API server. client-go shares its connections between taps.
type upstream struct {
	url *url.URL
	// user is whom the tap impersonates for the controller, or "".
	user string
	// controller acts as the controller, and bearer adds no credentials to those of the request.
	subject, bearer transports
	// administrator makes a request that has secret in the header asAdministrator.
	administrator transports
	secret        string
	// own makes the tap's own reads.
	own http.RoundTripper
}

// transports are two, because HTTP/1.1 costs both ends less for each request, and HTTP/2 spares each watch a connection.
type transports struct{ single, streams http.RoundTripper }

func newUpstream(config *rest.Config, user string) (*upstream, error) {
	config = rest.CopyConfig(config)
	config.DisableCompression = true // The controller's own Accept-Encoding decides.
	config.UserAgent = ""            // So does its User-Agent, which names its field manager.
	address, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	u := &upstream{url: address, secret: rand.Text()}
	if u.administrator, err = transportsFor(*config); err != nil {
		return nil, err
	}
	if u.own, err = rest.TransportFor(config); err != nil {
		return nil, err
	}
	if u.bearer, err = transportsFor(*rest.AnonymousClientConfig(config)); err != nil {
		return nil, err
	}
	if user != "" {
		config.Impersonate = rest.ImpersonationConfig{UserName: user}
	}
	u.user = config.Impersonate.UserName
	u.subject, err = transportsFor(*config)
	return u, err
}

func transportsFor(config rest.Config) (t transports, err error) {
	if t.streams, err = rest.TransportFor(&config); err != nil {
		return t, err
	}
	config.NextProtos = []string{"http/1.1"}
	t.single, err = rest.TransportFor(&config)
	return t, err
}

// send forwards a request that the tap owns.
func (u *upstream) send(request *http.Request) (*http.Response, error) {
	return u.transportsOf(request).single.RoundTrip(u.addressed(request))
}

// watch is send for a watch.
func (u *upstream) watch(request *http.Request) (*http.Response, error) {
	return u.transportsOf(request).streams.RoundTrip(u.addressed(request))
}

func (u *upstream) transportsOf(request *http.Request) transports {
	switch {
	case hasOwnToken(request):
		return u.bearer
	case request.Header.Get(asAdministrator) == u.secret:
		return u.administrator
	}
	return u.subject
}

func hasOwnToken(request *http.Request) bool { return request.Header.Get("Authorization") != "" }

func (u *upstream) addressed(request *http.Request) *http.Request {
	retarget(request.URL, u.url)
	request.Host, request.RequestURI = "", ""
	if accept := request.Header.Get("Accept"); strings.Contains(accept, "cbor") {
		// Clients that ask for CBOR read JSON too, as they must with most servers.
		others := slices.DeleteFunc(strings.Split(accept, ","), func(s string) bool { return strings.Contains(s, "cbor") })
		request.Header.Set("Accept", strings.Join(append(others, jsonType), ","))
	}
	return request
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
