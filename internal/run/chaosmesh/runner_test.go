package chaosmesh

import (
	"context"
	"errors"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/run"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

func blameScenario(words string) OmegaMatcher {
	return And(BeAssignableToTypeOf(&scenario.Error{}), MatchError(ContainSubstring("scenario.yaml:5: ")), MatchError(ContainSubstring(words)))
}

var _ = Describe("Runner, with the CRDs alone,", func() {
	hasty := Runner{Patience: time.Second}
	ownKill := manifest("PodChaos", "action: pod-kill")
	setFinalizers := func(list string) {
		GinkgoHelper()
		patch := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":`+list+`}}`))
		Expect(direct.Patch(context.Background(), &podChaos()[0], patch)).To(Succeed())
	}
	// heldAndInterrupted gives the experiment a finalizer that nothing removes, and then ends the run.
	heldAndInterrupted := func(text string) run.Trial {
		trial := trialOf(text)
		trial.Wait = func(context.Context, time.Duration) error {
			setFinalizers(`["example.com/held"]`)
			return context.Canceled
		}
		return trial
	}
	BeforeEach(needCRDs)
	AfterEach(func() {
		if config != nil {
			Expect(podChaos()).To(BeEmpty())
		}
	})

	It("says that nothing injects, and does not blame the scenario", func(ctx SpecContext) {
		_, err := hasty.Run(ctx, trialOf("{type: podKill}"))
		Expect(err).To(MatchError(MatchRegexp(`^PodChaos default/reconverge-podkill-\w+ was never injected: nothing wrote its status`)))
		Expect(errors.As(err, new(*scenario.Error))).To(BeFalse())
	})

	It("removes the experiment when it is interrupted", func(ctx SpecContext) {
		interrupted, interrupt := context.WithCancel(ctx)
		defer interrupt()
		trial := trialOf(ownKill)
		trial.Wait = func(context.Context, time.Duration) error {
			Expect(podChaos()).To(HaveLen(1))
			interrupt()
			return nil
		}
		Expect(Runner{}.Run(interrupted, trial)).Error().To(MatchError(context.Canceled))
	})

	It("forces out a shorthand that is held", func(ctx SpecContext) {
		_, err := Runner{Patience: 4 * time.Second}.Run(ctx, heldAndInterrupted("{type: podFailure}"))
		Expect(err).To(MatchError(ContainSubstring("removed by force")))
	})

	It("leaves a user's experiment that is held, and never replaces one", func(ctx SpecContext) {
		_, err := Runner{Patience: 4 * time.Second}.Run(ctx, heldAndInterrupted(ownKill))
		Expect(err).To(MatchError(ContainSubstring("PodChaos default/mine is left in the cluster")))
		Expect(hasty.Run(ctx, trialOf(ownKill))).Error().To(blameScenario("is in the cluster already"))
		Expect(podChaos()).To(HaveLen(1))
		setFinalizers("null")
	})

	It("ends a container kill only when the pod's status shows it", func(ctx SpecContext) {
		victim := testobj.Parse(`{apiVersion: v1, kind: Pod, metadata: {namespace: default, name: victim}, spec: {containers: [{name: c, image: i}]}}`)
		Expect(direct.Create(ctx, victim)).To(Succeed())
		DeferCleanup(func(ctx SpecContext) error { return direct.Delete(ctx, victim) })
		runs := func(id string) {
			patch := `{"status":{"containerStatuses":[{"name":"c","containerID":"` + id + `","state":{"running":{}}}]}}`
			Expect(direct.Status().Patch(ctx, victim, client.RawPatch(types.MergePatchType, []byte(patch)))).To(Succeed())
		}
		runs("old")
		trial, waits := trialOf(manifest("PodChaos", "action: container-kill")), 0
		trial.Note = func(string) {}
		trial.Wait = func(context.Context, time.Duration) error {
			switch waits++; waits {
			case 1:
				const patch = `{"status":{"experiment":{"containerRecords":[
  {"id":"default/victim/c","selectorKey":".","phase":"Injected","injectedCount":1,"recoveredCount":0}]}}}`
				return direct.Patch(ctx, &podChaos()[0], client.RawPatch(types.MergePatchType, []byte(patch)))
			case 3:
				runs("new")
			}
			return nil
		}
		Expect(Runner{}.Run(ctx, trial)).To(Equal("default/victim/c"))
		Expect(waits).To(Equal(3))
	})

	It("waits for a webhook that does not listen yet", func(ctx SpecContext) {
		hook := testobj.Parse(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: down},
  webhooks: [{name: down.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: default, name: none}},
    rules: [{apiGroups: [chaos-mesh.org], apiVersions: ["*"], resources: [podchaos], operations: [CREATE]}]}]}`)
		admit := func() error {
			return direct.Create(ctx, must(build(trialOf(ownKill), nil)).Unstructured, client.DryRunAll)
		}
		Expect(direct.Create(ctx, hook)).To(Succeed())
		Eventually(ctx, admit).WithTimeout(time.Minute).Should(MatchError(ContainSubstring("failed calling webhook")))
		Expect(hasty.Run(ctx, trialOf(ownKill))).Error().To(MatchError(ContainSubstring("failed calling webhook")))

		trial := trialOf(ownKill)
		trial.Wait = func(context.Context, time.Duration) error {
			Expect(client.IgnoreNotFound(direct.Delete(ctx, hook))).To(Succeed())
			if len(podChaos()) > 0 {
				return context.Canceled
			}
			return nil
		}
		Expect(Runner{}.Run(ctx, trial)).Error().To(MatchError(context.Canceled))
	})

	DescribeTable("blames the scenario", func(ctx SpecContext, text, words string) {
		Expect(hasty.Run(ctx, trialOf(text))).Error().To(blameScenario(words))
	},
		Entry("for an unknown field", manifest("PodChaos", "action: pod-kill, gracePeriot: 1"), `unknown field "spec.gracePeriot"`),
		Entry("for an unknown action", manifest("PodChaos", "action: pod-tickle"), "pod-tickle"),
		Entry("for a kind that is not installed", manifest("DNSChaos", ""), "install Chaos Mesh"),
	)
})
