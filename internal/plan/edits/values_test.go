package edits_test

import (
	"fmt"
	"reflect"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	. "github.com/onsi/gomega/gstruct"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan/edits"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

// schemaOf does what controller-gen does for a type with no markers.
func schemaOf(t reflect.Type) map[string]any {
	switch {
	case t.Name() == "Quantity":
		return map[string]any{"x-kubernetes-int-or-string": true, "pattern": "^[0-9]+([KMGTPE]i|m)?$"}
	case t.Name() == "IntOrString":
		return map[string]any{"x-kubernetes-int-or-string": true}
	case t.Name() == "ObjectMeta":
		return parse(`{type: object, properties: {name: {type: string}, labels: {type: object, additionalProperties: {type: string}}}}`)
	}
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.Slice:
		return map[string]any{"type": "array", "items": schemaOf(t.Elem())}
	case reflect.Map:
		return map[string]any{"type": "object", "additionalProperties": schemaOf(t.Elem())}
	case reflect.Struct:
		properties := map[string]any{}
		for _, f := range reflect.VisibleFields(t) {
			isInline := len(f.Index) == 1 || t.Field(f.Index[0]).Name != "ObjectMeta"
			if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && isInline {
				properties[name] = schemaOf(f.Type)
			}
		}
		return map[string]any{"type": "object", "properties": properties}
	case reflect.String:
		return map[string]any{"type": "string"}
	case reflect.Bool:
		return map[string]any{"type": "boolean"}
	}
	return map[string]any{"type": "integer"}
}

var _ = Describe("Invented values", func() {
	DescribeTable("suit the field", func(schema, own string, values ...any) {
		s := sampleOf("f: {type: object, properties: {"+schema+"}}", "f: {"+own+"}", edits.Options{})
		name, _, _ := strings.Cut(schema, ":")
		Expect(field(s, "spec.f."+name).Values).To(HaveExactElements(values...))
	},
		Entry("an enum, with its default last", "mode: {type: string, enum: [a, b, c], default: a}", "", "b", "c", "a"),
		Entry("a boolean that is on by default", "tls: {type: boolean, default: true}", "", false, true),
		Entry("a count, up and down", "replicas: {type: integer}", "replicas: 3", int64(4), int64(2)),
		Entry("a number at its bound", "weight: {type: integer, minimum: 1, maximum: 5}", "weight: 5", int64(4)),
		Entry("an image", "image: {type: string}", "image: 'shop:1.9'", "shop:1.10", "shop:1.11"),
		Entry("a duration", "every: {type: string, format: duration}", "", "2h", "90m"),
		Entry("a size, the second time as the server would not write it", "memory: {type: string}", "", "2Gi", "3072Mi"),
		Entry("a share of a CPU, likewise", "cpu: {type: string}", "cpu: 100m", "101m", "0.102"),
		Entry("whole CPUs, likewise", "cpu: {type: string}", "cpu: '1'", "2", "3000m"),
		Entry("minutes, which are no quantity", "timeout: {type: string}", "timeout: 5m", "6m", "7m"),
		Entry("resources, the second time as the server would not write them", "resources: {type: object, x-kubernetes-preserve-unknown-fields: true}", "",
			HaveKey("limits"), HaveKeyWithValue("limits", map[string]any{"cpu": "1000m", "memory": "1024Mi"})),
		Entry("a schedule", "schedule: {type: string}", "", "0 3 * * *", "30 4 * * 0"),
		Entry("a pattern", `code: {type: string, pattern: '^[A-Z]{3}-[0-9]+$'}`, "", "AAA-1", "CCC-3"),
		Entry("an example", "zone: {type: string, example: north}", "", "north", HavePrefix("x-f-zone")),
		Entry("the words of a description", `policy: {type: string, description: 'One of "Keep" and "Drop".'}`, "", "Keep", "Drop"),
		Entry("a known type that is left free-form", "affinity: {type: object, x-kubernetes-preserve-unknown-fields: true}", "", HaveKey("nodeAffinity"), HaveKey("nodeAffinity")),
		Entry("a list that keeps the sample's entries", "hosts: {type: array, items: {type: string}}", "hosts: [a]",
			HaveExactElements("a", HaveSuffix(".invalid")), HaveExactElements("a", HaveSuffix(".invalid"))),
	)

	It("go to each field of a type that only embeds one of Kubernetes' own", func() {
		const quantities = "{type: object, additionalProperties: {x-kubernetes-int-or-string: true}}"
		own := "limits: " + quantities + ", requests: " + quantities
		Expect(edits.Names(sampleOf("f: {type: object, properties: {"+own+"}}", "", edits.Options{}).Fields)).To(ContainElement("spec.f"))
		for i := range 40 {
			own += fmt.Sprintf(", p%d: {type: integer}", i)
		}
		Expect(edits.Names(sampleOf("f: {type: object, properties: {"+own+"}}", "", edits.Options{}).Fields)).To(
			ContainElements("spec.f.limits", "spec.f.requests", "spec.f.p0", "spec.f.p39"))
	})

	It("go to the fields at the top of a resource that has no spec", func() {
		s := edits.New(testobj.Parse(`{apiVersion: example.com/v1, kind: App, metadata: {name: a}, size: 3}`), parse(`{properties: {
			kind: {type: string}, metadata: {type: object}, status: {type: object, properties: {phase: {type: string}}},
			name: {type: string}, size: {type: integer}, tls: {type: object, properties: {enabled: {type: boolean}}}}}`), edits.Options{Seed: 1})
		Expect(edits.Names(s.Fields)).To(ConsistOf("metadata.annotations", "metadata.labels", "name", "size", "tls.enabled"))
		Expect(s.With("size", int64(4)).Object).To(HaveKeyWithValue("size", int64(4)))
	})

	It("make a whole pod template that Kubernetes' own types take, from a few dozen fields", func() {
		obj := testobj.Parse(`{apiVersion: example.com/v1, kind: App, metadata: {name: a}, spec: {spec: {containers: [{name: main, image: "a:1"}]}}}`)
		s := edits.New(obj, withSpec(schemaOf(reflect.TypeFor[corev1.PodTemplateSpec]())), edits.Options{Seed: 1})
		Expect(len(s.Fields)).To(BeNumerically("~", 55, 15))
		for nth := range 2 {
			version := edits.Version{}
			for _, f := range s.Fields {
				if len(f.Values) > nth {
					version[f] = f.Values[nth]
				}
			}
			var template corev1.PodTemplateSpec
			Expect(runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(s.Build(version).Object["spec"].(map[string]any), &template, true)).To(Succeed())
			main := template.Spec.Containers[0]
			Expect(main).To(MatchFields(IgnoreExtras, Fields{"Name": Equal("main"), "Env": HaveLen(2), "LivenessProbe": Not(BeNil()), "Ports": HaveLen(2)}))
			Expect(main.Resources.Limits).To(HaveKey(corev1.ResourceCPU))
			Expect(main.VolumeMounts[0].Name).To(Equal(template.Spec.Volumes[0].Name))
			Expect(template.Spec).To(MatchFields(IgnoreExtras, Fields{"NodeName": BeEmpty(), "Tolerations": HaveLen(2), "Affinity": Not(BeNil())}))
			Expect(s.Needs).To(ContainElement(HaveField("GetName()", main.EnvFrom[0].ConfigMapRef.Name)))
		}
	})

	It("come with what they refer to, and with the fields that their block requires", func() {
		others := []*unstructured.Unstructured{testobj.Parse(`{kind: Secret, metadata: {name: token}}`)}
		s := sampleOf(`secret: {type: string}, tls: {type: object, required: [port], properties: {port: {type: integer}, caSecretName: {type: string}}}`,
			"secret: token", edits.Options{Others: others})
		Expect(field(s, "spec.secret").Values).To(ConsistOf("token-2"))
		ca := field(s, "spec.tls.caSecretName")
		Expect(s.Build(edits.Version{ca: ca.Values[0]}).Object["spec"]).To(HaveKeyWithValue("tls", And(HaveKey("port"), HaveKeyWithValue("caSecretName", "x-secret-1"))))
		Expect(s.Needs).To(ContainElements(HaveField("GetName()", "token-2"), HaveField("GetName()", "x-secret-1")))
	})

	It("give way to the user's, and leave out what is skipped, pauses the controller or has no known value", func() {
		s := sampleOf(`a: {type: string}, paused: {type: boolean}, mode: {type: string}, b: {type: object, properties: {c: {type: string}, d: {type: string}}}`, "",
			edits.Options{Edits: []scenario.Edit{{Field: "spec.a", Values: []any{"mine"}}, {Field: "spec.b", Skip: true}, {Field: "spec.b.d", Values: []any{"too"}}, {Field: "metadata", Skip: true}, {Kind: "Other", Field: "spec", Skip: true}}})
		Expect(s.Fields).To(ConsistOf(HaveField("Values", ConsistOf("mine")), HaveField("Values", ConsistOf("too"))))
		Expect(s.Valueless).To(ConsistOf("spec.mode"))
	})

	It("are fixed by the seed", func() {
		values := func(seed int64) []any {
			return field(sampleOf("a: {type: string}", "", edits.Options{Seed: seed}), "spec.a").Values
		}
		Expect(values(2)).To(And(Equal(values(2)), Not(Equal(values(3)))))
	})

	It("end where a schema goes on and on", func() {
		schema := parse(`{type: string}`)
		for range 150 {
			schema = map[string]any{"type": "object", "required": []any{"child"}, "properties": map[string]any{"child": schema, "title": parse(`{type: string}`)}}
		}
		s := edits.New(testobj.Parse(`{kind: App, metadata: {name: a}}`), withSpec(schema), edits.Options{Seed: 1})
		Expect(len(s.Fields)).To(BeNumerically("~", 12, 3))
	})
})
