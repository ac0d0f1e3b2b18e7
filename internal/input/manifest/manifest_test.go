package manifest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/input/manifest"
	"github.com/reconverge/reconverge/internal/input/yamltree"
)

func TestManifest(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "manifest")
}

type files map[string]string

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}

// load reads a folder of files, and returns each object as FILE:LINE NAME.
func load(all files) (objects []string, err error) {
	GinkgoHelper()
	GinkgoT().Chdir(GinkgoT().TempDir())
	for path, content := range all {
		Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
		Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	}
	found, err := manifest.Load(".", func(*yamltree.Node) bool { return false })
	for _, m := range found {
		Expect(m.GetUID()).To(BeEmpty())
		objects = append(objects, fmt.Sprintf("%s:%d %s", m.File, m.Line, m.GetName()))
	}
	return objects, err
}

var _ = DescribeTable("A folder gives its objects, each with its place", func(all files, want ...string) {
	Expect(load(all)).To(HaveExactElements(want))
},
	Entry("in name order, without hidden files, other files and folders below",
		files{"b.yml": configMap("b"), "a.yaml": configMap("a"), ".c.yaml": configMap("c"), "d.txt": configMap("d"), "e/e.yaml": configMap("e")},
		"a.yaml:1 a", "b.yml:1 b"),
	Entry("from a typed list", files{"a.yaml": "apiVersion: v1\nkind: ConfigMapList\nitems:\n- metadata: {name: a, uid: old}\n"}, "a.yaml:4 a"),
	Entry("through a kustomization", files{"kustomization.yaml": "namePrefix: my-\nresources: [a.yaml]\n", "a.yaml": "# first\n" + configMap("a")}, "a.yaml:2 my-a"),
	Entry("through a built-in transformer", files{"kustomization.yaml": "transformers: [t.yaml]\nresources: [a.yaml]\n", "a.yaml": configMap("a"),
		"t.yaml": "{apiVersion: builtin, kind: PrefixSuffixTransformer, metadata: {name: t}, prefix: my-, fieldSpecs: [{path: metadata/name}]}"}, "a.yaml:1 my-a"),
)

var _ = DescribeTable("A folder is refused", func(all files, why string) {
	Expect(load(all)).Error().To(MatchError(And(ContainSubstring(why), Not(ContainSubstring("hunter2")))))
},
	Entry("with no object", files{"a.txt": ""}, "no Kubernetes objects"),
	Entry("for a name that is no text", files{"a.yaml": configMap("7")}, "a.yaml:4: names, labels and annotations must be text"),
	Entry("for a remote base", files{"kustomization.yaml": "resources: [https://example.com/base]\n"}, "kustomization.yaml:1: remote files"),
	Entry("for a transformer that would fetch", files{"kustomization.yaml": "transformers: [t.yaml]\n",
		"t.yaml": "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: t}, path: 'https://example.com/p'}"}, "t.yaml:1: remote files"),
	Entry("for a bad generator, without its secret", files{"kustomization.yaml": "secretGenerator: [{name: a, literals: [hunter2]}]\n"}, "kustomize:"),
)
