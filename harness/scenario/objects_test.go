package scenario_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/reconverge/reconverge/harness/scenario"
)

func loadNames(paths ...string) (names []string) {
	GinkgoHelper()
	objects, err := scenario.LoadObjects(paths...)
	Expect(err).NotTo(HaveOccurred())
	for _, o := range objects {
		names = append(names, o.GetKind()+" "+o.GetName()+" "+o.Source.String())
	}
	return names
}

var _ = Describe("LoadObjects", func() {
	It("reads a folder's files in name order, and the items of lists", func() {
		write(files{
			"d/b.yml":     "apiVersion: v1\nkind: List\nmetadata: {resourceVersion: ''}\nitems:\n- " + configMap("b"),
			"d/a.json":    `{"apiVersion": "v1", "kind": "SecretList", "items": [{"metadata": {"name": "a"}}]}`,
			"d/c.yaml":    "{apiVersion: x.io/v1, kind: AllowList, metadata: {name: c}, items: [1]}",
			"d/test.yaml": named("s"), "d/notes.txt": "{{", "d/below/e.yaml": configMap("e"),
		})
		Expect(loadNames("d")).To(Equal([]string{"Secret a d/a.json:1", "ConfigMap b d/b.yml:5", "AllowList c d/c.yaml:1"}))
	})

	DescribeTable("strips what a server adds", func(kind, status string) {
		write(files{"m.yaml": "{" + kind + `, status: {phase: A}, metadata: {name: a, uid: u, resourceVersion: "1", generation: 2,
			creationTimestamp: 2024-01-02T03:04:05Z, managedFields: [], ownerReferences: [{name: o, uid: u}], finalizers: [f],
			annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}"}}}`})
		objects, err := scenario.LoadObjects("m.yaml")
		Expect(err).NotTo(HaveOccurred())
		Expect(yaml.Marshal(objects[0].Object)).To(MatchYAML("{" + kind + status + ", metadata: {name: a, ownerReferences: [{name: o}], finalizers: [f]}}"))
	},
		Entry("but keeps a status", "apiVersion: x.io/v1, kind: Widget", ", status: {phase: A}"),
		Entry("and a Namespace's status", "apiVersion: v1, kind: Namespace", ""),
		Entry("and a CRD's status", "apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition", ""),
	)

	It("builds kustomizations laid out as kubebuilder does", func() {
		write(files{
			"crd/kustomization.yaml": "resources:\n- bases/w.yaml\n# +kubebuilder:scaffold:crdkustomizeresource\n\npatches:\n# none\n\n" +
				"configurations:\n- kustomizeconfig.yaml\n",
			"crd/kustomizeconfig.yaml":   "nameReference:\n- kind: Service\n  version: v1\n  fieldSpecs:\n  - {kind: CustomResourceDefinition, path: spec/a}\n",
			"crd/bases/w.yaml":           "---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: ws.x.io}\n",
			"samples/kustomization.yaml": "## Append samples of your project ##\nresources:\n- w.yaml\n",
			"samples/w.yaml":             "apiVersion: x.io/v1\nkind: W\nmetadata:\n  name: w\nspec:\n  # Add fields here\n",
			"overlay/kustomization.yaml": "namePrefix: p-\nresources: [../samples]\ngeneratorOptions: {disableNameSuffixHash: true}\n" +
				"configMapGenerator: [{name: c, files: [k=template.yaml]}]\n",
			"overlay/template.yaml": "{{ not YAML",
		})
		Expect(loadNames("crd", "samples/kustomization.yaml")).To(Equal([]string{"CustomResourceDefinition ws.x.io crd/bases/w.yaml:2", "W w samples/w.yaml:1"}))
		Expect(loadNames("overlay")).To(Equal([]string{"W p-w samples/w.yaml:1", "ConfigMap p-c overlay/kustomization.yaml:1"}))
	})

	DescribeTable("refuses a kustomization", func(text, place, words string) {
		var requests atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
		defer server.Close()
		write(files{
			"top/kustomization.yaml": "resources: [../k]", "k/broken.yaml": "a: 1\nb: *hunter2",
			"k/kustomization.yaml": "namePrefix: p\n" + strings.ReplaceAll(text, "URL", server.URL+"/a/b"),
		})
		_, err := scenario.LoadObjects("top")
		expectMistake(err, place, words)
		Expect(requests.Load()).To(BeZero())
	},
		Entry("with a remote resource", "resources: ['URL']", "k/kustomization.yaml:2", "not fetched"),
		Entry("with a remote base", "Bases: ['git::URL']", "k/kustomization.yaml:2", "not fetched"),
		Entry("with a remote patch", "patches: [{path: 'URL'}]", "k/kustomization.yaml:2", "not fetched"),
		Entry("with a remote input", "configMapGenerator: [{name: a, files: ['k=URL']}]", "k/kustomization.yaml:2", "not fetched"),
		Entry("with a plugin that is a program", `generators: ["{apiVersion: a.test/v1, kind: G, metadata: {name: g, annotations: {config.kubernetes.io/function: 'exec: {path: ./g}'}}}"]`,
			"top/kustomization.yaml:1", "external plugins disabled"),
		Entry("with a missing file", "resources: [gone.yaml]", "k/kustomization.yaml:2", "gone.yaml: no such file"),
		Entry("with a broken file", "resources: [broken.yaml]", "k/broken.yaml:2", "not valid YAML"),
		Entry("without quoting its Secret", "secretGenerator: [{name: a, literals: [hunter2]}]", "top/kustomization.yaml:1", "invalid literal source ***"),
	)
})
