package cli

import (
	"os"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/input/project"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

func TestCLI(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "cli")
}

// files are in the folder in which each command line is given. None of the lines gets as far as a server.
var files = map[string]string{
	"sample.yaml":   "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}",
	"scenario.yaml": "{apiVersion: reconverge.dev/v1alpha1, kind: Scenario, metadata: {name: s}, spec: {given: sample.yaml, expect: {object: {kind: ConfigMap, name: a}}}}",
	"typo.yaml":     "apiVersion: reconverge.dev/v1alpha1\nkind: Config\nmanifest: [sample.yaml]\n",
	"good.yaml":     "apiVersion: reconverge.dev/v1alpha1\nkind: Config\nmanifests: [sample.yaml]\ncommand: [./from-config]\n",
	"main.go":       "package main\n",
}

var _ = BeforeEach(func() {
	GinkgoT().Chdir(GinkgoT().TempDir())
	for name, content := range files {
		Expect(os.WriteFile(name, []byte(content), 0o600)).To(Succeed())
	}
})

func invoke(line string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	root := newRoot(Parts{})
	root.SetArgs(strings.Fields(line))
	root.SetOut(&out)
	root.SetErr(&errs)
	return statusOf(root.Execute(), &errs), out.String(), errs.String()
}

var _ = DescribeTable("A command line that is refused says why on standard error alone", func(line, why string) {
	status, stdout, stderr := invoke(line)
	Expect(stderr).To(ContainSubstring(why))
	Expect(stdout).To(BeEmpty())
	Expect(status).To(Equal(result.ExitBadInput))
	Expect(defaultOut).NotTo(BeAnExistingFile())
},
	Entry(nil, "explor", "unknown command"),
	Entry(nil, "run --job 2", "see reconverge run --help"),
	Entry(nil, "run -- true", "needs a scenario file"),
	Entry(nil, "run scenario.yaml --crds sample.yaml -- true", "--crds is for kuttl suites"),
	Entry(nil, "run scenario.yaml --env KUBECONFIG=x -- true", "cannot set KUBECONFIG"),
	Entry(nil, "run scenario.yaml --min-coverage 0.8 -- true", "write 80"),
	Entry(nil, "explore -- true", "needs --manifests"),
	Entry(nil, "explore --manifests sample.yaml ./manager", "put -- before"),
	Entry(nil, "explore --config typo.yaml", `typo.yaml:3: unknown field "manifest"`),
	Entry(nil, "explore --config good.yaml", "./from-config"),
	Entry(nil, "explore --config good.yaml -- ./from-flags", "./from-flags"),
	Entry(nil, "explore --config good.yaml --manifests absent.yaml", "absent.yaml"),
	Entry(nil, "export", "needs a format"),
	Entry(nil, "export kuttl scenario.yaml", "needs --out"),
	Entry(nil, "export kuttl scenario.yaml --out suite --env A=b", "needs the controller's command"),
	Entry(nil, "report merge absent", "absent"),
)

var _ = DescribeTable("A command that works writes its file, and says so on standard output", func(line, says, file string) {
	status, stdout, _ := invoke(line)
	Expect(status).To(Equal(result.ExitPassed))
	Expect(stdout).To(ContainSubstring(says))
	Expect(file).To(BeARegularFile())
},
	Entry(nil, "init", "Wrote reconverge.yaml", "reconverge.yaml"),
	Entry(nil, "export kuttl scenario.yaml --out suite -- ./manager", "Cases written: 1", "suite/kuttl-test.yaml"),
)

var _ = It("init leaves a configuration that is there as it is", func() {
	Expect(os.Rename("good.yaml", "reconverge.yaml")).To(Succeed())
	_, _, stderr := invoke("init")
	Expect(stderr).To(ContainSubstring("is there already"))
	Expect(os.ReadFile("reconverge.yaml")).To(BeEquivalentTo(files["good.yaml"]))
})

var _ = It("init adds to a configuration that only accepts findings", func() {
	invoke("accept wedged-secret-deleted-9d2e55a1c0 --reason meant")
	Expect(os.WriteFile("go.mod", []byte("module example.com/shop\n"), 0o600)).To(Succeed())
	status, _, _ := invoke("init")
	Expect(status).To(Equal(result.ExitPassed))
	config, err := os.ReadFile("reconverge.yaml")
	Expect(string(config), err).To(And(ContainSubstring("reason: meant"), ContainSubstring("\ncommand: ")))
})

var _ = It("explore and accept point from a subfolder to its project", func() {
	Expect(os.Rename("good.yaml", "reconverge.yaml")).To(Succeed())
	Expect(os.Mkdir("pkg", 0o700)).To(Succeed())
	GinkgoT().Chdir("pkg")
	for _, line := range []string{"explore", "accept wedged-secret-deleted-9d2e55a1c0 --reason meant"} {
		_, _, stderr := invoke(line)
		Expect(stderr).To(ContainSubstring("the project in .."))
	}
})

var _ = It("--namespace warns of a Deployment that names another", func() {
	c := newCompleter(Parts{}, &flags{install: installFlags{namespace: "asked"}}, &project.Config{}, nil)
	c.warnOfOwnNamespace(testobj.Objects("{apiVersion: apps/v1, kind: Deployment, metadata: {name: a, namespace: own}}", "{apiVersion: apps/v1, kind: Deployment, metadata: {name: b}}"))
	Expect(c.warnings()).To(ConsistOf(ContainSubstring("own/a")))
})
