package tap

import (
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/reconverge/reconverge/internal/tap/inject"
)

// externalTransport keeps no connection, because a stand-in may restart, and heeds no proxy setting.
var externalTransport = &http.Transport{DisableCompression: true, DisableKeepAlives: true}

// External returns the URL of a plain HTTP proxy to an external system. Calls
// through it are recorded, count as activity and take the faults that name it.
func (t *Tap) External(name, upstreamURL string) (string, error) {
	base, err := url.Parse(upstreamURL)
	if err != nil || name == "" || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return "", fmt.Errorf("external system %q needs a name and an http or https URL", name)
	}
	server, err := t.serve(name, nil, proxyTo(func(original *http.Request) (*http.Response, error) {
		e := &exchange{tap: t, request: &request{
			Call: inject.Call{External: name, Method: original.Method, Path: original.URL.Path},
			http: original,
		}}
		e.forward = func() (*http.Response, error) {
			// The Host header stays, so that links in the reply lead back through the tap.
			forwarded := e.http.Clone(e.context())
			retarget(forwarded.URL, base)
			return externalTransport.RoundTrip(forwarded)
		}
		return e.run()
	}))
	if err != nil {
		return "", fmt.Errorf("start the proxy to %s: %w", name, err)
	}
	return "http://" + server.address, nil
}

// Active counts as activity something that the controller says or is told outside the tap.
func (t *Tap) Active() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.activity.last = time.Now()
}
