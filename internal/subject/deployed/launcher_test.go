package deployed

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/run"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

func objects(texts ...string) (all scenario.Objects) {
	for i, text := range texts {
		all = append(all, scenario.Object{Unstructured: testobj.Parse(text), Source: scenario.Source{File: "all.yaml", Line: i + 1}})
	}
	return all
}

func manifest(metadata string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {%s}, spec: {replicas: 2, selector: {matchLabels: {a: b}}, `+
		`template: {spec: {containers: [{name: proxy}, {name: manager}]}}}}`, metadata)
}

var (
	plain     = manifest("name: plain")
	labelled  = manifest("name: labelled, labels: {control-plane: controller-manager}")
	annotated = manifest(`name: annotated, annotations: {reconverge.dev/subject: "true"}`)
	full      = cluster.Site{Full: true}
	withNodes = cluster.Site{Full: true, Nodes: struct{ cluster.Nodes }{}}
)

var _ = Describe("The manifests", func() {
	DescribeTable("name the controller", func(name string, texts ...string) {
		launcher, err := New(objects(texts...), full)
		Expect(err).NotTo(HaveOccurred())
		Expect(launcher.Traits().Description).To(Equal("Deployment default/" + name))
	},
		Entry("as their only Deployment", "plain", plain),
		Entry("by kubebuilder's label", "labelled", plain, labelled),
		Entry("by the annotation before all", "annotated", plain, annotated, labelled),
		Entry("even if a second path brings it again", "plain", plain, plain),
	)

	DescribeTable("are refused", func(why string, texts ...string) {
		Expect(New(objects(texts...), full)).Error().To(MatchError(ContainSubstring(why)))
	},
		Entry("with no Deployment", "hold no Deployment", `{kind: ConfigMap, metadata: {name: a}}`),
		Entry("with two that could be the controller", "all.yaml:2: any of the Deployments default/plain, default/other", plain, manifest("name: other")),
		Entry("with a selector that takes every pod", "all.yaml:1: Deployment default/a needs a selector",
			`{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {selector: {}, template: {spec: {containers: [{name: a}]}}}}`),
		Entry("with a field of the wrong type", "all.yaml:1: cannot read Deployment a", `{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {replicas: two}}`),
	)

	It("are installed with nothing running, and are left as they were", func() {
		given := objects(plain)
		in, err := sortManifests(given, "")
		Expect(err).NotTo(HaveOccurred())
		Expect(in.scaffolding[0].Object["spec"]).To(HaveKeyWithValue("replicas", BeNumerically("==", 0)))
		Expect(given).To(Equal(objects(plain)))
		Expect(in.subject.replicas()).To(Equal(2))
		Expect(in.subject.container).To(Equal("manager"))
	})

	It("win over a scenario's CRDs, webhooks and given objects, but leave a CRD to the step that installs it", func() {
		crd := func(name, origin string) string {
			return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ` + name + `, labels: {from: ` + origin + `}}}`
		}
		hook := func(name string) string {
			return `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: ` + name + `}, webhooks: [{name: a}]}`
		}
		own := objects(plain, crd("both", "manifests"), crd("late", "manifests"), hook("own"), `{kind: ServiceAccount, metadata: {name: a}}`)
		theirs := objects(crd("both", "scenario"), crd("other", "scenario"), crd("late", "scenario"), hook("theirs"),
			`{kind: ServiceAccount, metadata: {name: a, namespace: default}}`, `{kind: Secret, metadata: {name: a}}`)
		in, err := sortManifests(own, "")
		Expect(err).NotTo(HaveOccurred())
		spec := in.Adapt(scenario.Spec{CRDs: theirs[:2], Steps: []scenario.Step{{Apply: theirs[2:3]}}, Webhooks: theirs[3:4], Given: theirs[4:]})
		Expect(spec.CRDs).To(HaveExactElements(theirs[1], own[1]))
		Expect(spec.Webhooks).To(HaveExactElements(own[3]))
		Expect(spec.Given).To(HaveExactElements(theirs[5]))
	})
})

var _ = Describe("Support", func() {
	steps := func(steps ...scenario.Step) scenario.Spec { return scenario.Spec{Steps: steps} }
	empty := &scenario.Empty{}
	supports := func(site cluster.Site, spec scenario.Spec) error {
		launcher, err := New(objects(plain), site)
		Expect(err).NotTo(HaveOccurred())
		return run.Supports(launcher, site, spec)
	}

	It("covers every step that acts on pods and nodes", func() {
		spec := steps(scenario.Step{Restart: &scenario.Stop{Kill: true}}, scenario.Step{Rollout: empty}, scenario.Step{Pause: empty}, scenario.Step{RestartNode: empty})
		spec.Sweep = []scenario.Sweep{scenario.SweepRestart, scenario.SweepDown}
		Expect(supports(withNodes, spec)).To(Succeed())
	})

	DescribeTable("is refused by name", func(site cluster.Site, spec scenario.Spec, words string) {
		Expect(supports(site, spec)).To(MatchError(MatchRegexp(words)))
	},
		Entry("for a fault, however deep", withNodes, steps(scenario.Step{AnyOrder: []scenario.Step{{Sequence: []scenario.Step{
			{Fault: &chaos.Fault{Type: chaos.Error}, Source: scenario.Source{File: "s.yaml", Line: 7}},
		}}}}), "^s.yaml:7: the fault step .* no tap .* rollout, restartNode"),
		Entry("for a sweep of requests", withNodes, scenario.Spec{Sweep: []scenario.Sweep{scenario.SweepKill}}, "the sweep kill"),
		Entry("for a schedule", withNodes, scenario.Spec{Schedule: 1}, "a schedule"),
		Entry("for an external system", withNodes, scenario.Spec{Externals: []scenario.External{{Name: "idp"}}}, "the external system idp"),
		Entry("for webhooks that the manifests lack", withNodes, scenario.Spec{Webhooks: objects(plain)}, "configure none"),
		Entry("for the stand-in's step", withNodes, steps(scenario.Step{Ready: &scenario.Ref{}}), "the step ready"),
		Entry("for a pause with no nodes", full, steps(scenario.Step{Pause: empty}), "the step pause .* start, failover, rollout and"),
		Entry("for a restart of nodes that are out of reach", full, steps(scenario.Step{RestartNode: empty}), "restartNode needs a kind cluster"),
	)

	It("gives a process a restart of the nodes, and no rollout", func() {
		Expect(run.Supports(subject.Command{}, withNodes, steps(scenario.Step{RestartNode: empty}))).To(Succeed())
		Expect(run.Supports(subject.Command{}, withNodes, steps(scenario.Step{Rollout: empty}))).To(MatchError(ContainSubstring("--deploy")))
	})

	It("needs a cluster with nodes", func() {
		Expect(New(objects(plain), cluster.Site{})).Error().To(MatchError(ContainSubstring("--cluster kind")))
	})
})
