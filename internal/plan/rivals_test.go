package plan_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

var _ = It("Of two copies of a sample with no namespace, the baseline has the survivor alone", func() {
	crds := testobj.Objects(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: apps.example.com},
		spec: {group: example.com, scope: Namespaced, names: {kind: App}, versions: [{name: v1, schema: {openAPIV3Schema: {type: object}}}]}}`)
	e, err := plan.NewExploration(scenario.Spec{CRDs: crds}, testobj.Objects(`{apiVersion: example.com/v1, kind: App, metadata: {name: a}}`), nil, 1)
	Expect(err).NotTo(HaveOccurred())
	baselines := map[string][]string{}
	for _, run := range e.Rivals(&trace.Recording{}) {
		if run.Spec.Baseline != nil {
			baselines[run.ID] = plan.DescribeSpec(run.BaselineSpec())
		}
	}
	Expect(baselines).To(Equal(map[string][]string{
		"a second App a, deleted":                           {"apply App a"},
		"a second App a, and the first deleted":             {"apply App a-2"},
		"App a in another namespace, deleted":               {"apply App a"},
		"App a in another namespace, and the first deleted": {"apply App reconverge-second/a"},
	}))
})
