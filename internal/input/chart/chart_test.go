package chart_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/input/chart"
	"github.com/reconverge/reconverge/internal/input/manifest"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

func TestChart(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "chart")
}

const header = "apiVersion: v2\nname: shop\nversion: 1.0.0\n"

func configMap(name, data string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\ndata:\n  text: \"" + data + "\"\n"
}

var _ = Describe("A chart", func() {
	var files map[string]string
	var warnings []string
	BeforeEach(func() {
		warnings = nil
		files = map[string]string{"c/Chart.yaml": header, "c/values.yaml": "a: default\nb: default\nc: default\n", "c/templates/main.yaml": configMap("main", ""), "ci.yaml": ""}
	})
	render := func(set ...string) (scenario.Objects, error) {
		GinkgoT().Chdir(GinkgoT().TempDir())
		for name, content := range files {
			Expect(os.MkdirAll(filepath.Dir(name), 0o700)).To(Succeed())
			Expect(os.WriteFile(name, []byte(content), 0o600)).To(Succeed())
		}
		values, err := chart.Values([]string{"ci.yaml"}, set)
		if err != nil {
			return nil, err
		}
		return chart.Render("c", manifest.Release{Values: values, Warn: func(text string) { warnings = append(warnings, text) }})
	}
	text := func(want string) OmegaMatcher {
		return HaveField("Object", HaveKeyWithValue("data", HaveKeyWithValue("text", want)))
	}

	It("takes its defaults, then files as users save them, then --set", func() {
		files["c/templates/main.yaml"] = configMap("main", "{{ .Values.a }} {{ .Values.b }} {{ .Values.c }} {{ .Values.d }} {{ .Release.Name }} {{ .Release.Namespace }}")
		files["ci.yaml"] = "\ufeff---\r\nb: file\r\nc: file\r\n---\r\n---\r\n{\"d\": 2}\r\n"
		Expect(render("c=set")).To(ConsistOf(text("default file set 2 shop default")))
	})

	It("is told of the APIs that a server has", func() {
		files["c/templates/main.yaml"] = configMap("main", `{{ range list "policy/v1/PodDisruptionBudget" "apiextensions.k8s.io/v1" "policy/v1beta1" "cert-manager.io/v1" }}{{ $.Capabilities.APIVersions.Has . }} {{ end }}`)
		Expect(render()).To(ConsistOf(text("true true false false ")))
	})

	It("brings its CRDs and the dependencies that are switched on", func() {
		files["c/Chart.yaml"] = header + "dependencies:\n- {name: sub, version: 1.0.0, condition: sub.enabled}\n"
		files["c/crds/crd.yaml"] = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: tills.shop.test}}"
		Expect(render()).Error().To(MatchError(HavePrefix("c/Chart.yaml:5: the dependency sub is not in charts/")))
		files["c/charts/sub/Chart.yaml"], files["c/charts/sub/templates/own.yaml"] = "apiVersion: v2\nname: sub\nversion: 1.0.0\n", configMap("sub", "")
		Expect(render()).To(HaveExactElements(HaveField("Source.File", "c/crds/crd.yaml"), HaveField("Source.File", HavePrefix("c/charts/sub/templates/own.yaml")), text("")))
		Expect(render("sub.enabled=false")).To(HaveLen(2))
	})

	It("is told of its own CRDs", func() {
		files["c/crds/crd.yaml"] = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: t}, spec: {group: shop.test, names: {kind: Till}, versions: [{name: v1}]}}"
		files["c/templates/main.yaml"] = configMap("main", `{{ .Capabilities.APIVersions.Has "shop.test/v1/Till" }}`)
		Expect(render()).To(ContainElement(text("true")))
	})

	It("needs no dependency that is switched off, and takes one from a folder", func() {
		files["c/Chart.yaml"] = header + "dependencies:\n- {name: far, version: 1.0.0, condition: far.enabled}\n- {name: sub, version: 1.0.0, repository: 'file://../sub'}\n"
		files["sub/Chart.yaml"], files["sub/templates/own.yaml"] = "apiVersion: v2\nname: sub\nversion: 1.0.0\n", configMap("sub", "own")
		Expect(render("far.enabled=false")).To(ContainElement(text("own")))
	})

	It("is read as Helm reads it: a comment may touch a separator, and the last of two keys counts", func() {
		files["c/templates/main.yaml"] = configMap("a", "1") + "---\n{{- if true -}}\n# comment\n" + configMap("b", "2") + "  text: \"3\"\n{{- end }}"
		Expect(render()).To(HaveExactElements(text("1"), text("3")))
		Expect(warnings).To(ConsistOf(ContainSubstring(`duplicate key "text"`)))
	})

	It("has its values checked by its schema, unless that would be a download", func() {
		files["c/values.schema.json"] = `{"$schema": "http://json-schema.org/draft-07/schema#", "properties": {"a": {"type": "integer"}}}`
		Expect(render()).Error().To(MatchError(ContainSubstring("/a")))
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { defer GinkgoRecover(); Fail("a schema was fetched") }))
		defer server.Close()
		files["c/values.schema.json"] = `{"properties": {"a": {"$ref": "` + server.URL + `/a.json"}}}`
		Expect(render()).To(HaveLen(1))
	})

	DescribeTable("is refused with file and line", func(file, content, place string) {
		files[file] = content
		Expect(render()).Error().To(And(BeAssignableToTypeOf(&scenario.Error{}), MatchError(HavePrefix(place))))
	},
		Entry("if a template does not parse", "c/templates/main.yaml", "\n{{ nonsense }}", "c/templates/main.yaml:2:"),
		Entry("if one fails", "c/templates/main.yaml", "\n\n{{ .Values.x.y }}", "c/templates/main.yaml:3:"),
		Entry("if one yields no YAML", "c/templates/main.yaml", "a: b\n c: d: e", "c/templates/main.yaml (as rendered):2:"),
		Entry("if the values are no map", "ci.yaml", "\n- a", "ci.yaml:2:"),
	)
})
