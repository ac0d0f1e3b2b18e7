package tap_test

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"github.com/reconverge/reconverge/internal/model/trace"
)

var _ = Describe("TLS at the tap", func() {
	var (
		r       *rig
		address string
	)
	BeforeEach(func() {
		r = newRig()
		address = strings.TrimPrefix(r.config(usual).Host, "https://")
	})

	DescribeTable("has a chain that rustls and Python's strict mode accept", func(version int) {
		trust := must(rest.TLSConfigFor(r.config(usual)))
		trust.MaxVersion = uint16(version)
		conn := must(tls.Dial("tcp", address, trust))
		defer conn.Close()
		chain := conn.ConnectionState().VerifiedChains[0]
		Expect(chain).To(HaveLen(2))
		leaf, authority := chain[0], chain[1]
		Expect(leaf.IsCA).To(BeFalse())
		Expect(leaf.KeyUsage).To(Equal(x509.KeyUsageDigitalSignature))
		Expect(leaf.ExtKeyUsage).To(ConsistOf(x509.ExtKeyUsageServerAuth))
		Expect(leaf.AuthorityKeyId).To(And(Not(BeEmpty()), Equal(authority.SubjectKeyId)))
		Expect(leaf.RawSubject).NotTo(Equal(authority.RawSubject))
		Expect(authority.KeyUsage & x509.KeyUsageCertSign).NotTo(BeZero())
		Expect(r.TurnedAway()).To(BeEmpty())
	}, Entry("in 1.2", tls.VersionTLS12), Entry("in 1.3", tls.VersionTLS13))

	It("reports a client that distrusts it, until that client is gone", func() {
		Expect(tls.Dial("tcp", address, &tls.Config{RootCAs: x509.NewCertPool()})).Error().To(HaveOccurred())
		Eventually(r.TurnedAway).Should(ContainSubstring("a TLS handshake failed (remote error: tls: bad certificate)"))
		Expect(r.recorded(trace.Lifecycle)).To(ConsistOf(ContainSubstring("bad certificate")))
		r.Forget("one")
		Expect(r.TurnedAway()).To(BeEmpty())
	})

	It("reports a client that speaks plain HTTP", func() {
		Expect(must(http.Get("http://" + address)).Body.Close()).To(Succeed())
		Eventually(r.TurnedAway).Should(ContainSubstring("does not look like a TLS handshake"))
	})

	It("reports a client that hangs up, but not in the trace", func() {
		Expect(must(net.Dial("tcp", address)).Close()).To(Succeed())
		Eventually(r.TurnedAway).Should(ContainSubstring("the client hung up"))
		Expect(r.recorder.Events()).To(BeEmpty())
	})
})
