package services_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/cluster/services"
)

func TestServices(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "services")
}

var _ = It("leads only the routed hosts to their program, and only for the holder of the credentials", func() {
	program := httptest.NewTLSServer(http.NotFoundHandler())
	DeferCleanup(program.Close)
	network, err := services.Start()
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(network.Close)
	network.Route(map[string]string{"hooks.shop.svc": program.Listener.Addr().String()})
	proxy, _ := url.Parse(network.URL())
	transport := program.Client().Transport.(*http.Transport)
	transport.Proxy, transport.DisableKeepAlives, transport.TLSClientConfig.ServerName = http.ProxyURL(proxy), true, "example.com"
	call := func(host string) error {
		reply, err := program.Client().Get("https://" + host)
		if err == nil {
			reply.Body.Close()
		}
		return err
	}

	Expect(call("hooks.shop.svc:443")).To(Succeed())
	Expect(call("other.shop.svc")).To(MatchError(ContainSubstring("no program that is run serves this host")))
	proxy.User = nil
	Expect(call("hooks.shop.svc")).To(MatchError(ContainSubstring("Proxy Authentication Required")))
})
