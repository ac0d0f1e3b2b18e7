package kind_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/reconverge/reconverge/internal/cluster/kind"
	"github.com/reconverge/reconverge/internal/model/result"
)

var _ = Describe("the program's clusters", Label("clusters"), func() {
	const (
		patience     = 15 * time.Minute
		failedLookup = "scenarios/specimens/failed-lookup.yaml"
	)
	faulty := []string{"--", "bin/specimen", "failed-lookup"}
	mended := []string{"--", "bin/specimen", "failed-lookup", "--mended"}
	var engine, out, home, temp string
	var sessions []*gexec.Session

	start := func(command ...string) *gexec.Session {
		GinkgoHelper()
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Env = append(os.Environ(), "TMPDIR="+temp, "KUBECONFIG="+filepath.Join(home, "ambient"))
		session, err := gexec.Start(cmd, GinkgoWriter, GinkgoWriter)
		Expect(err).NotTo(HaveOccurred())
		sessions = append(sessions, session)
		return session
	}
	output := func(status int, command ...string) string {
		GinkgoHelper()
		session := start(command...)
		Eventually(session).WithTimeout(patience).Should(gexec.Exit(status))
		return string(session.Out.Contents()) + string(session.Err.Contents())
	}
	run := func(scenario string, flags, subject []string) []string {
		return slices.Concat([]string{"bin/reconverge", "run", scenario, "--out", out}, flags, subject)
	}
	onKind := func(name string, more ...string) []string {
		if image := os.Getenv("RECONVERGE_NODE_IMAGE"); image != "" {
			more = append(more, "--node-image", image)
		}
		return append([]string{"--cluster", "kind", "--cluster-name", name}, more...)
	}
	// parts lists what the engine has of a cluster.
	parts := func(name string) string {
		GinkgoHelper()
		return output(0, engine, "ps", "--all", "--quiet", "--filter", "label=io.x-k8s.kind.cluster="+name) +
			output(0, engine, "volume", "ls", "--quiet", "--filter", "label="+name+"-control-plane")
	}
	onNode := func(command ...string) string {
		GinkgoHelper()
		return output(0, append([]string{engine, "exec", provider.Name() + "-control-plane"}, command...)...)
	}

	BeforeEach(func(ctx SpecContext) {
		found, err := kind.FindEngine(ctx)
		Expect(err).NotTo(HaveOccurred())
		engine, out, home, temp = string(found), GinkgoT().TempDir(), GinkgoT().TempDir(), GinkgoT().TempDir()
	})
	AfterEach(func() {
		for _, session := range sessions {
			session.Interrupt().Wait(patience)
		}
		sessions = nil
		Eventually(os.ReadDir).WithArguments(temp).WithTimeout(patience).Should(BeEmpty())
		Expect(filepath.Join(home, "ambient")).NotTo(BeAnExistingFile())
	})

	It("reuses a cluster for a process under a fault, and prints a replay that leads back to it", Label("short"), func() {
		printed := output(result.ExitFindings, run(failedLookup, onKind(provider.Name()), faulty)...)
		Expect(printed).To(And(ContainSubstring("reusing"), ContainSubstring("lost-trigger")))
		replay := regexp.MustCompile(`reconverge run .* --cluster kind --cluster-name ` + provider.Name() + `.* -- .*`).FindString(printed)
		Expect(replay).NotTo(BeEmpty())
		replay = strings.Replace(replay, " -- ", ` --out "$0" -- `, 1)
		output(result.ExitPassed, "sh", "-c", "exec bin/"+replay+" --mended", home)
		Expect(parts(provider.Name())).NotTo(BeEmpty())
	})

	It("exports logs without the values of Secrets that are long gone", func(ctx SpecContext) {
		const value = "correct-horse-battery-staple"
		onNode("kubectl", "create", "secret", "generic", "logged", "--from-literal", "key="+value)
		onNode("kubectl", "delete", "secret", "logged")
		onNode("systemd-cat", "echo", "leaked", value, "through", "http://me:hunter2@proxy")
		Eventually(func() ([]byte, error) {
			Expect(provider.ExportLogs(ctx, out)).To(Succeed())
			return os.ReadFile(filepath.Join(out, provider.Name()+"-control-plane-journal.log"))
		}).WithTimeout(time.Minute).Should(ContainSubstring("leaked [redacted] through http://[redacted]@proxy"))
		Expect(os.ReadFile(filepath.Join(out, provider.Name()+"-control-plane-kube-system.log"))).To(ContainSubstring("kube-apiserver"))
	})

	It("loads an image from the engine under the name that a Pod gives", func(ctx SpecContext) {
		const image = "reconverge-test-image"
		layer := filepath.Join(home, "layer.tar")
		output(0, "tar", "-cf", layer, "LICENSE")
		Expect(provider.LoadImage(ctx, image)).To(MatchError(ContainSubstring("neither a file nor an image")))
		output(0, engine, "import", layer, image)
		DeferCleanup(func() { output(0, engine, "rmi", image) })
		Expect(provider.LoadImage(ctx, image)).To(Succeed())
		Expect(onNode("ctr", "--namespace", "k8s.io", "images", "ls", "--quiet")).To(ContainSubstring("docker.io/library/" + image + ":latest"))
	})

	It("borrows a named cluster through a credential plugin, and deletes only what it made", func() {
		text, err := provider.Kubeconfig()
		Expect(err).NotTo(HaveOccurred())
		config, err := clientcmd.Load([]byte(text))
		Expect(err).NotTo(HaveOccurred())
		const version = "client.authentication.k8s.io/v1"
		context := config.CurrentContext
		user := config.AuthInfos[context]
		credential := fmt.Sprintf(`{"apiVersion": %q, "kind": "ExecCredential", "status": {"clientCertificateData": %q, "clientKeyData": %q}}`,
			version, user.ClientCertificateData, user.ClientKeyData)
		file, credentialFile := filepath.Join(home, "named"), filepath.Join(home, "credential")
		Expect(os.WriteFile(credentialFile, []byte(credential), 0o600)).To(Succeed())
		config.AuthInfos[context] = &clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
			APIVersion: version, Command: "cat", Args: []string{credentialFile}, InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		}}
		config.CurrentContext = ""
		Expect(clientcmd.WriteToFile(*config, file)).To(Succeed())

		onNode("kubectl", "create", "configmap", "bystander")
		DeferCleanup(func() { onNode("kubectl", "delete", "configmap", "bystander") })
		before := onNode("kubectl", "get", "configmaps,crds", "--output", "name")
		output(result.ExitPassed, run(failedLookup, []string{"--kubeconfig", file, "--context", context}, mended)...)
		Expect(onNode("kubectl", "get", "configmaps,crds", "--output", "name")).To(Equal(before))
	})

	Context("of its own", func() {
		var name string
		BeforeEach(func() { name = fmt.Sprintf("reconverge-test-%d", time.Now().UnixNano()) })

		It("is removed after a pass, whatever --keep says", func() {
			Expect(output(result.ExitPassed, run(failedLookup, onKind(name, "--keep"), mended)...)).To(ContainSubstring("creating"))
			Expect(parts(name)).To(BeEmpty())
			Expect(filepath.Join(out, "kind-logs")).NotTo(BeADirectory())
		})

		It("is kept after a failure, with its logs and commands that work", func() {
			printed := output(result.ExitFindings, run(failedLookup, onKind(name, "--keep"), faulty)...)
			hint := func(verb string) string { return regexp.MustCompile(verb + ` it: (.*)`).FindStringSubmatch(printed)[1] }
			DeferCleanup(func() {
				output(0, "sh", "-c", hint("delete"))
				Expect(parts(name)).To(BeEmpty())
			})
			Expect(output(0, "sh", "-c", hint("reach"))).To(ContainSubstring("kube-apiserver-" + name))
			Expect(filepath.Join(out, "kind-logs", name+"-control-plane-journal.log")).To(BeARegularFile())
		})

		DescribeTable("does not outlive a signal",
			func(signal syscall.Signal) {
				session := start(run(failedLookup, onKind(name, "--keep"), mended)...)
				Eventually(parts).WithArguments(name).WithTimeout(patience).WithPolling(time.Second / 2).ShouldNot(BeEmpty())
				session.Signal(signal).Wait(patience)
				// The watchdog removes the temporary files last.
				Eventually(os.ReadDir).WithArguments(temp).WithTimeout(patience).Should(BeEmpty())
				Expect(parts(name)).To(BeEmpty())
			},
			Entry("Ctrl-C", syscall.SIGINT), Entry("SIGKILL", syscall.SIGKILL),
		)
	})
})
