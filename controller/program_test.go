package controller_test

import (
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

var _ = Describe("The program", Ordered, func() {
	var binary, kubeconfig string
	BeforeAll(func() {
		binary = must(gexec.Build("github.com/reconverge/reconverge/cmd/apikey-controller"))
		cfg := server.Config()
		kubeconfig = filepath.Join(GinkgoT().TempDir(), "kubeconfig")
		Expect(clientcmd.WriteToFile(clientcmdapi.Config{
			Clusters: map[string]*clientcmdapi.Cluster{"test": {Server: cfg.Host, CertificateAuthorityData: cfg.CAData, TLSServerName: cfg.ServerName}},
			AuthInfos: map[string]*clientcmdapi.AuthInfo{"test": {
				ClientCertificateData: cfg.CertData, ClientKeyData: cfg.KeyData, Token: cfg.BearerToken, Impersonate: account,
			}},
			Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "test"}},
			CurrentContext: "test",
		}, kubeconfig)).To(Succeed())
	})
	BeforeEach(func() { cleanCluster() })

	run := func(kubeconfigVariable string, args ...string) *gexec.Session {
		GinkgoHelper()
		command := exec.Command(binary, args...)
		command.Env = append(os.Environ(), "KUBECONFIG="+kubeconfigVariable)
		session := must(gexec.Start(command, GinkgoWriter, GinkgoWriter))
		DeferCleanup(func() { session.Kill().Wait() })
		return session
	}

	It("serves probes and metrics when asked, and logs no key's value", func() {
		probeListener, metricsListener := must(net.Listen("tcp", "127.0.0.1:0")), must(net.Listen("tcp", "127.0.0.1:0"))
		probes, metrics := probeListener.Addr().String(), metricsListener.Addr().String()
		applyAll()
		Expect(probeListener.Close()).To(Succeed())
		Expect(metricsListener.Close()).To(Succeed())
		session := run(kubeconfig, "--health-probe-bind-address", probes, "--metrics-bind-address", metrics)
		approvedAutomatically()
		Eventually(body).WithArguments(probes + "/healthz").Should(Equal("ok"))
		Eventually(body).WithArguments(probes + "/readyz").Should(Equal("ok"))
		Eventually(body).WithArguments(metrics + "/metrics").Should(MatchRegexp(`controller_runtime_reconcile_total\{controller="apikey",result="success"\} [1-9]`))
		Eventually(session.Terminate()).Should(gexec.Exit(0))
		Expect(string(session.Err.Contents())).NotTo(MatchRegexp("first-value|Zmlyc3QtdmFsdWU"))
	})

	It("lets one replica act, and hands over when that one stops", func() {
		args := []string{"--kubeconfig", kubeconfig, "--leader-elect", "--leader-election-namespace", "apikey-system"}
		leader := run(os.DevNull, args...)
		Eventually(leader.Err).Should(gbytes.Say("(?i)successfully acquired lease"))
		standby := run(os.DevNull, args...)
		Eventually(standby.Err).Should(gbytes.Say("(?i)attempting to acquire"))
		applyAll()
		approvedAutomatically()
		Expect(string(standby.Err.Contents())).NotTo(ContainSubstring("Starting workers"))

		Eventually(leader.Terminate()).Should(gexec.Exit(0))
		apply(rotatedValue)
		holds(enforcement, "second-value")
		Expect(string(leader.Err.Contents()) + string(standby.Err.Contents())).NotTo(ContainSubstring("forbidden"))
	})

	It("refuses an argument", func() {
		session := run(kubeconfig, "surprise")
		Eventually(session).Should(gexec.Exit(2))
		Expect(session.Err).To(gbytes.Say(`unexpected argument "surprise"`))
	})
})

func body(address string) (string, error) {
	response, err := http.Get("http://" + address)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return string(text), err
}
