package plan_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/plan"
)

var _ = Describe("A controller needs real workloads", func() {
	pod, deployment := object.Key{Kind: "Pod"}, object.Key{Group: "apps", Kind: "Deployment"}

	DescribeTable("if it", func(verb string, asked object.Key, there []object.Key, want bool) {
		Expect(plan.UsesWorkloads([]trace.Event{{Type: trace.Request, Verb: verb, Object: asked}}, there)).To(Equal(want))
	},
		Entry("watches a workload", "watch", deployment, nil, true),
		Entry("makes a Pod", "create", pod, nil, true),
		Entry("watches the Pods of a workload", "watch", pod, []object.Key{deployment}, true),
		Entry("does more than watch Pods that nothing makes", "watch", pod, nil, false),
	)
})
