package plan_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

var _ = It("An order that is folded holds no steps, and unfolds to the same", func() {
	s := testobj.Scenario("\n maxOrders: 20\n steps: [{wait: 9s}, {anyOrder: [{wait: 1s}, {sequence: [{wait: 2s}, {anyOrder: [{wait: 3s}, {wait: 4s}]}]}, {wait: 5s}, {wait: 6s}]}]")
	for seed := range int64(10) {
		runs, _ := plan.Orders(s, seed)
		for _, run := range runs {
			Expect(run.Folded().Spec.Steps).To(BeEmpty())
			Expect(run.Folded().Unfolded()).To(Equal(run))
		}
	}
})
