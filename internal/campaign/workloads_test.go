package campaign_test

import (
	"context"
	"errors"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/cluster/envtest"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/testkit/testenv"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

// noManager is a provider that cannot get a controller manager.
type noManager struct {
	*envtest.Provider
	asked *bool
}

func (p noManager) ControllerManager(context.Context) (string, error) {
	*p.asked = true
	return "", errors.New("there is no way to install it")
}

var _ = Describe("With no controller manager to be had,", Ordered, func() {
	const deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {a: b}}, ` +
		`template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}}`
	var settings campaign.Options
	var asked bool
	BeforeAll(func() {
		provider := testenv.Provider()
		DeferCleanup(provider.Close)
		settings = options("plain")
		settings.Pool = cluster.NewPool(noManager{provider, &asked}, 1)
		DeferCleanup(settings.Pool.Close)
	})

	It("a controller with no workloads never misses it", func(ctx SpecContext) {
		exploration, err := plan.NewExploration(scenario.Spec{}, testobj.Objects(value, source), nil, 1)
		Expect(err).NotTo(HaveOccurred())
		only := settings
		only.Only, only.Bases = func(run plan.Run) bool { return !run.Derived }, func(plan.Run) bool { return false }
		report, err := campaign.Explore(ctx, exploration, only)
		Expect(err).NotTo(HaveOccurred())
		expectPassed(report)
		Expect(asked).To(BeFalse())
	})

	It("workloads are marked ready, with a warning", func(ctx SpecContext) {
		report := run(ctx, "\n workloads: real\n steps: [{apply: "+deployment+"}]\n expect: [{object: {kind: Deployment}, fields: {status: {readyReplicas: 1}}}]", settings)
		expectPassed(report)
		Expect(report.Warnings).To(ConsistOf(And(ContainSubstring("only marked ready"), ContainSubstring("no way to install it"))))
	})

	It("a scenario that is about Pods is inconclusive, and no finding", func(ctx SpecContext) {
		report := run(ctx, "\n workloads: real\n steps: [{apply: "+deployment+"}, {expect: {object: {kind: Pod}}}]", settings)
		Expect(report.ExitStatus()).To(Equal(result.ExitInconclusive))
		Expect(report.Runs).To(ConsistOf(HaveField("Message", ContainSubstring("need a kube-controller-manager"))))
	})
})
