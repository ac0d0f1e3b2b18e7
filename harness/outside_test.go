package harness_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

const module = "github.com/reconverge/reconverge"

func goCommand(ctx context.Context, dir string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "go", args...)
	command.Dir, command.Env = dir, append(os.Environ(), "GOWORK=off")
	output, err := command.CombinedOutput()
	return string(output), err
}

var _ = Describe("a module that imports the harness", func() {
	It("links no etcd, kind or Chaos Mesh", func(ctx SpecContext) {
		linked, err := goCommand(ctx, ".", "list", "-deps", ".")
		Expect(err).NotTo(HaveOccurred(), linked)
		Expect(linked).To(ContainSubstring(module + "/internal/subject/simulation"))
		Expect(linked).NotTo(MatchRegexp(`go\.etcd\.io/|sigs\.k8s\.io/kind|chaos-mesh`))
	})

	It("finds a missing watch in its own controller", func(ctx SpecContext) {
		dir := GinkgoT().TempDir()
		Expect(os.CopyFS(dir, os.DirFS("testdata/outside"))).To(Succeed())
		root, err := filepath.Abs("..")
		Expect(err).NotTo(HaveOccurred())
		// With this module's own requirements, nothing is downloaded or compiled again.
		for _, name := range []string{"go.mod", "go.sum"} {
			content, err := os.ReadFile(filepath.Join(root, name))
			Expect(err).NotTo(HaveOccurred())
			own := fmt.Sprintf("module example.com/outside\nrequire %[1]s v0.0.0\nreplace %[1]s => %[2]q\n", module, root)
			Expect(os.WriteFile(filepath.Join(dir, name), []byte(strings.Replace(string(content), "module "+module+"\n", own, 1)), 0o600)).To(Succeed())
		}

		output, err := goCommand(ctx, dir, "test", "-vet=off", ".")
		Expect(err).To(HaveOccurred())
		Expect(strings.Join(strings.Fields(output), " ")).To(And(
			ContainSubstring("--- FAIL: TestConverges"),
			ContainSubstring("FINDING lost-trigger Secret created late: ConfigMap has the wrong value in data.state"),
			ContainSubstring("It was last read by the reconcile of default/app by the controller configmap, and its change enqueued nothing."),
		), output)
	})
})
