package campaign_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

var _ = Describe("Exploring around written tests", func() {
	It("shrinks a failing order to the step that matters", func(ctx context.Context) {
		const steps = `[{apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: spare}}}, {apply: ` + value + `}, {apply: ` + source + `}]`
		reordered := testobj.Scenario("\n steps: [{anyOrder: " + steps + "}]\n baseline: {steps: " + steps + "}")
		report, err := campaign.ExploreTests(ctx, nil, []*scenario.Scenario{reordered}, options("blind"))
		Expect(err).NotTo(HaveOccurred())
		Expect(messages(report.Findings)).To(HaveLen(1))
		Expect(report.Findings[0].Steps).To(HaveExactElements("apply Secret value"))
	})
})
