package readiness_test

import (
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/reconverge/reconverge/internal/model/readiness"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

func TestReadiness(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Readiness")
}

func shapeOf(status, more string) readiness.Shape {
	crd := testobj.Parse(`{apiVersion: v1, kind: CRD, spec: {versions: [{name: v1, subresources: {status: {}}, ` + more +
		`schema: {openAPIV3Schema: {properties: {status: ` + status + `}}}}]}}`)
	return readiness.Of(crd.Object["spec"].(map[string]any), "v1")
}

const conditions = `conditions: {type: array, items: {properties: {type: {}, status: {}}}}`

var _ = DescribeTable("The status of an object", func(status, more, works, fails string) {
	obj := testobj.Parse(`{apiVersion: a/v1, kind: A, metadata: {generation: 3}, spec: {replicas: 2, host: shop, parentRefs: [{name: gate}]}}`)
	for outcome, want := range map[bool]string{true: works, false: fails} {
		if want != "" {
			Expect(yaml.Marshal(shapeOf(status, more).Status(obj, outcome, time.Unix(0, 0)))).To(MatchYAML(want))
		}
	}
},
	Entry("is Ready by convention", `{properties: {observedGeneration: {type: integer}, `+conditions+`}}`, "",
		`{observedGeneration: 3, conditions: [{type: Ready, status: "True"}]}`, `{observedGeneration: 3, conditions: [{type: Ready, status: "False"}]}`),
	Entry("has the positive types of the columns and the default", `{default: {conditions: [{type: Programmed}, {type: Degraded}]}, properties: {`+conditions+`}}`,
		`additionalPrinterColumns: [{jsonPath: ".status.conditions[?(@.type=='Synced')].status"}], `,
		`conditions: [{type: Programmed, status: "True"}, {type: Ready, status: "True"}, {type: Synced, status: "True"}]`, ""),
	Entry("keeps to an enum of types", `{properties: {conditions: {type: array, items: {properties: {type: {enum: [Available, NotReady]}}}}}}`, "",
		`conditions: [{type: Available}]`, ""),
	Entry("takes a phase from its enum", `{properties: {phase: {type: string, enum: [PENDING, ACTIVE, ERROR]}}}`, "", `phase: ACTIVE`, `phase: ERROR`),
	Entry("has switches, replicas and what is required", `{required: [id], properties: {id: {type: integer}, ready: {type: boolean}, readyReplicas: {type: integer}}}`, "",
		`{id: 0, ready: true, readyReplicas: 2}`, `{id: 0, ready: false, readyReplicas: 0}`),
	Entry("is accepted by each parent", `{properties: {parents: {type: array, items: {required: [controllerName], properties: {parentRef: {}, `+conditions+`}}}}}`, "",
		`parents: [{parentRef: {name: gate}, controllerName: reconverge.dev/stand-in, conditions: [{type: Accepted, status: "True"}, {type: ResolvedRefs, status: "True"}]}]`, ""),
	Entry("is admitted for its host", `{properties: {ingress: {type: array, items: {properties: {host: {}, `+conditions+`}}}}}`, "",
		`ingress: [{host: shop, conditions: [{type: Admitted, status: "True"}]}]`, ""),
	Entry("has whole conditions where the schema is open", `{x-kubernetes-preserve-unknown-fields: true}`, "",
		`{observedGeneration: 3, conditions: [{type: Ready, status: "True", reason: Ready, message: A stand-in reports success., observedGeneration: 3, lastTransitionTime: "1970-01-01T00:00:00Z"}]}`, ""),
	Entry("is none where the schema suggests none", `{required: [id], properties: {id: {type: string}}}`, "", `null`, `null`),
)

var _ = It("A kind that ends in Succeeded runs once", func() {
	Expect(shapeOf(`{properties: {`+conditions+`}}`, `additionalPrinterColumns: [{jsonPath: '.status.conditions[?(@.type=="Succeeded")].reason'}], `).RunsOnce()).To(BeTrue())
	Expect(shapeOf(`{properties: {`+conditions+`}}`, "").RunsOnce()).To(BeFalse())
})
