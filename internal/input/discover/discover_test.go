package discover_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/input/discover"
	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

func TestDiscover(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "discover")
}

type files map[string]string

func search(all files) *discover.Index {
	GinkgoHelper()
	GinkgoT().Chdir(GinkgoT().TempDir())
	for path, content := range all {
		Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
		Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	}
	index, err := discover.Search(".")
	Expect(err).NotTo(HaveOccurred())
	return index
}

var plain = discover.Reader{Objects: func(path string, _ []string) (scenario.Objects, error) { return scenariofile.LoadObjects(path) }}

func workload(name, container string) string {
	return fmt.Sprintf("{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}, spec: {template: {spec: {serviceAccountName: %[1]s, containers: [%s]}}}}", name, container)
}

func role(name, resources string) []string {
	return []string{
		fmt.Sprintf("{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %s}, rules: [{apiGroups: [shop.test], resources: [%s], verbs: [watch, patch]}]}", name, resources),
		fmt.Sprintf("{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: %s}, roleRef: {kind: ClusterRole, name: %[1]s}, subjects: [{kind: ServiceAccount, name: %[1]s}]}", name),
	}
}

func crd(kind string) string {
	return fmt.Sprintf("{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %ss.shop.test}, spec: {group: shop.test, names: {kind: %s, plural: %[1]ss}}}",
		strings.ToLower(kind), kind)
}

func join(documents ...string) string { return strings.Join(documents, "\n---\n") }

var (
	operator   = workload("operator", "{name: main}")
	configured = workload("operator", "{name: main, envFrom: [{configMapRef: {name: settings}}]}")
	roles      = join(role("operator", "tills")...)
	release    = join(operator, roles)
)

var _ = DescribeTable("The install is found by its content", func(want string, all files) {
	Expect(search(all).Install(plain)).To(HaveField("Path", want))
},
	Entry("in a folder of loose files, wherever that is", "a/b/c", files{"config/x.yaml": "a: b", "deploy/app.yaml": operator, "a/b/c/1.yaml": operator, "a/b/c/2.yaml": roles}),
	Entry("not in one that lacks a ConfigMap which another has", "x/y/all.yaml", files{
		"install.yaml": join(configured, roles), "x/y/all.yaml": join(configured, roles, "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}"),
	}),
	Entry("in one that lacks a ConfigMap, if all do", "install.yaml", files{"install.yaml": join(configured, roles), "x/y/all.yaml": join(configured, roles)}),
	Entry("in one file as Windows saves it", "x/all.yml", files{"x/all.yml": "\ufeff" + strings.ReplaceAll(release, "\n", "\r\n")}),
	Entry("as the whole of a kubebuilder project", "config/default", files{
		"config/default/kustomization.yaml": "resources: [../base]", "config/base/kustomization.yaml": "resources: [all.yaml]", "config/base/all.yaml": release,
	}),
	Entry("before those of tests and other projects", "x/y/z/all.yaml", files{"hack/other.yaml": release, "vendor/all.yaml": release, "x/y/z/all.yaml": release}),
	Entry("past one that cannot be read", "all.yaml", files{"config/default/kustomization.yaml": "resources: [https://example.com/x]", "all.yaml": release}),
	Entry("in an OLM bundle", "bundle", files{"bundle/csv.yaml": `{apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, metadata: {name: a},
  spec: {install: {spec: {deployments: [{name: a, spec: {template: {spec: {containers: [{name: a}]}}}}]}}}}`}),
)

var _ = DescribeTable("No install is chosen", func(why string, all files) {
	_, err := search(all).Install(plain)
	Expect(err).To(MatchError(ContainSubstring(why)))
},
	Entry("if there is none", "give --install, or --crds", files{"crd.yaml": crd("Till")}),
	Entry("if two are of different controllers", "give --install one of them", files{"a.yaml": release, "b.yaml": join(operator, join(role("operator", "carts")...))}),
	Entry("if the project's own does not build, and only a test's does", "../rbac", files{"config/default/kustomization.yaml": "resources: [../rbac]", "test/all.yaml": release}),
)

var _ = It("finds the CRDs that a role names and its install lacks, once each", func() {
	index := search(files{"api/tills.yaml": crd("Till"), "api/carts.yaml": crd("Cart"), "test/tills.yaml": crd("Till"), "other/bags.yaml": crd("Bag")})
	missing := discover.Undefined(testobj.Objects(append(role("operator", "tills, tills/status, carts, shelves"), operator)...), nil)
	Expect(index.CRDs(missing, plain)).To(And(HaveField("Files", ConsistOf("api")), HaveField("Missing", ConsistOf("shelves.shop.test"))))
})

var _ = Describe("The programs", func() {
	const main = "package main"
	var containers []discover.Container
	BeforeEach(func() {
		manifests := append(append(role("brain", "tills, tills/status"), role("hooks", "tills")...), crd("Till"),
			workload("hooks", "{name: main, image: example.com/shop-webhook:1}"), workload("twin", "{name: main, image: shop:1, command: [/shop, certs]}"),
			workload("brain", "{name: kube-rbac-proxy}, {name: main, image: shop:1, command: [/shop, run]}"), workload("cache", "{name: redis, image: redis}"))
		var err error
		containers, err = discover.Containers(testobj.Objects(manifests...), nil, "")
		Expect(err).NotTo(HaveOccurred())
	})

	It("are matched to the containers, of which the controller's is the one that writes status", func() {
		Expect(fmt.Sprint(containers)).To(Equal("[brain/main hooks/main twin/main cache/redis]"))
		programs := search(files{"go.mod": "module example.com/shop/v2", "main.go": main, "cmd/webhook/a.go": main, "cmd/cli/a.go": main, "hack/shop/a.go": main, "pkg/a.go": "package pkg"}).Programs()
		own, err := programs.Controller(containers[0])
		Expect(own, err).To(Equal([]string{"./", "run"}))
		Expect(programs.Beside(containers[1], containers[0], own)).To(Equal([]string{"./cmd/webhook"}))
		Expect(programs.Beside(containers[2], containers[0], own)).To(Equal([]string{"./", "certs"}))
		Expect(programs.Beside(containers[3], containers[0], own)).To(BeNil())
	})

	It("are first of all those whose folder holds the install", func() {
		containers[0].Source.File = "ray/config/manager.yaml"
		Expect(search(files{"go.mod": "module shop", "cmd/a.go": main, "ray/a.go": main}).Programs().Controller(containers[0])).To(HaveExactElements("./ray", "run"))
	})

	It("are asked for if none or several fit", func() {
		Expect(search(files{"main.py": ""}).Programs().Controller(containers[0])).Error().To(MatchError(ContainSubstring("end the command line with --")))
		Expect(search(files{"go.mod": "module x", "a/a.go": main, "b/b.go": main}).Programs().Controller(containers[0])).Error().To(MatchError(ContainSubstring("./a or ./b")))
	})
})

var _ = It("finds samples anywhere, the likeliest first, but not what a test expects", func() {
	const till = "{apiVersion: shop.test/v1, kind: Till, metadata: {name: a}}"
	samples, unreadable := search(files{
		"tests/a/00-create.yaml": till, "tests/a/00-assert.yaml": till, "docs/x/examples/till.yaml": till, "other.yaml": strings.ReplaceAll(till, "shop", "bank"),
		"docs/x/examples/broken.yaml": till + "}", "docs/x/examples/key.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: key}}",
		"docs/x/examples/slip.yaml": strings.ReplaceAll(till, "Till", "Tlil"),
	}).Samples(testobj.Objects(crd("Till")), nil)
	in := func(file string) OmegaMatcher { return ConsistOf(HaveField("Source.File", file)) }
	Expect(samples).To(HaveExactElements(
		And(HaveField("Objects", in("docs/x/examples/till.yaml")), HaveField("Beside", ConsistOf(in("docs/x/examples/key.yaml")))), HaveField("Objects", in("tests/a/00-create.yaml"))))
	Expect(unreadable).To(ConsistOf(MatchError(HavePrefix("docs/x/examples/broken.yaml")), MatchError(MatchRegexp("slip.yaml:1: .*did you mean Till"))))
})
