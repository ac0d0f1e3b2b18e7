package borrowed

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestBorrowed(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "A named cluster")
}

const kubeconfig = `# Two clusters.
apiVersion: v1
kind: Config
current-context: prod
clusters:
  - {name: prod, cluster: {server: "https://127.0.0.1:1"}}
  - {name: test, cluster: {server: "https://127.0.0.1:2", certificate-authority: ca.crt}}
users:
  - {name: me, user: {token: hunter2-hunter2}}
contexts:
  - {name: prod, context: {cluster: prod, user: me}}
  - {name: test, context: {cluster: test, user: me}}
  - {name: dangling, context: {cluster: gone, user: me}}
`

var _ = Describe("New", func() {
	var dir string
	saved := func(text string) string {
		GinkgoHelper()
		name := filepath.Join(dir, "config")
		Expect(os.WriteFile(name, []byte(text), 0o600)).To(Succeed())
		return name
	}
	BeforeEach(func() {
		dir = GinkgoT().TempDir()
		Expect(os.WriteFile(filepath.Join(dir, "ca.crt"), nil, 0o600)).To(Succeed())
	})

	DescribeTable("takes the named context, with paths relative to the file",
		func(text string) {
			provider, err := New(saved(text), "test")
			Expect(err).NotTo(HaveOccurred())
			Expect(provider.config.Host).To(Equal("https://127.0.0.1:2"))
			Expect(provider.config.CAFile).To(Equal(filepath.Join(dir, "ca.crt")))
			Expect(provider.Site().Borrowed).To(BeTrue())
		},
		Entry("clean", kubeconfig),
		Entry("with a BOM and CRLF", "\uFEFF"+strings.ReplaceAll(kubeconfig, "\n", "\r\n")),
	)

	DescribeTable("falls back on no other cluster",
		func(text, context, says string) {
			Expect(New(saved(text), context)).Error().To(MatchError(And(ContainSubstring(says), Not(ContainSubstring("hunter2")))))
		},
		Entry("for no context", kubeconfig, "", `no context ""`),
		Entry("for a misspelt one", kubeconfig, "tset", `it has ["dangling" "prod" "test"]`),
		Entry("for one whose cluster is missing", kubeconfig, "dangling", `the cluster "gone"`),
		Entry("for an empty file", "", "test", `no context "test"`),
		Entry("for a broken file", kubeconfig+"\t", "test", "line 14"),
		Entry("for a name that is there twice", strings.Replace(kubeconfig, "users:\n", "users:\n  - {name: me, user: {token: hunter2-again}}\n", 1), "test", "duplicate"),
	)
})
