package plan_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

func definitionOf(group, kind, properties string) string {
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: all.` + group + `}, spec: {group: ` + group +
		`, scope: Namespaced, names: {kind: ` + kind + `}, versions: [{name: v1, schema: {openAPIV3Schema: {type: object, properties: {` + properties + `}}}}]}}`
}

func exploreApp(spec string, crds ...string) *plan.Exploration {
	GinkgoHelper()
	app := testobj.Objects(`{apiVersion: example.com/v1, kind: App, metadata: {name: a}, spec: {` + spec + `}}`)
	e, err := plan.NewExploration(scenario.Spec{CRDs: testobj.Objects(crds...), Workloads: scenario.WorkloadsReal}, app, nil, 1)
	Expect(err).NotTo(HaveOccurred())
	return e
}

var _ = DescribeTable("A sample gets a missing image", func(spec, fields, want string) {
	pod := testobj.Parse(`{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{image: "host:5000/db:1"}]}}`)
	e := exploreApp(spec, definitionOf("example.com", "App", "spec: {properties: {"+fields+"}}"))
	runs := e.MissingImages(&trace.Recording{Children: []*unstructured.Unstructured{pod}})
	if want == "" {
		Expect(runs).To(BeEmpty())
		return
	}
	Expect(runs).To(HaveLen(2))
	for _, run := range runs {
		expectValid(run)
		Expect(yaml.Marshal(run.Spec.Steps[0].Apply[0].Object["spec"])).To(MatchYAML(want))
		Expect(yaml.Marshal(run.Spec.Steps[1].Apply[0].Object["spec"])).To(MatchYAML("{" + spec + "}"))
	}
},
	Entry("in the field that has the Pod's", `pools: [{image: "host:5000/db:1"}]`, "", `pools: [{image: "host:5000/db:does-not-exist"}]`),
	Entry("in its tag", `db: {tag: "1"}`, "", `db: {tag: does-not-exist}`),
	Entry("in a spec.image that only the schema has", `size: 1`, "image: {type: string}", `{size: 1, image: "host:5000/db:does-not-exist"}`),
	Entry("nowhere else", `size: 1`, "", ""))

var _ = DescribeTable("A custom child gets a stand-in", func(status, writtenTo string, faults int) {
	child := testobj.Parse(`{apiVersion: other.io/v1, kind: Disk, metadata: {name: d}}`)
	seen := &trace.Recording{Children: []*unstructured.Unstructured{child}, Events: []trace.Event{
		{Type: trace.Request, Verb: "update", Subresource: "status", Object: object.Key{Group: writtenTo, Kind: "Any"}},
	}}
	e := exploreApp("", definitionOf("other.io", "Disk", "status: {properties: {"+status+"}}"))
	e = e.WithStandIns(plan.LackingStandIns(e.Reference().Spec, seen))
	Expect(e.StandInFaults(seen)).To(HaveLen(faults))
	Expect(plan.LackingStandIns(e.Reference().Spec, seen)).To(BeEmpty())
},
	Entry("if it is of another group", "ready: {type: boolean}", "example.com", 2),
	Entry("but not in a group whose statuses the controller writes", "ready: {type: boolean}", "other.io", 0),
	Entry("nor if its schema suggests no status", "id: {type: string}", "example.com", 0))
