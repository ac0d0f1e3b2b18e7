package judge_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

func deployment(note string) string {
	return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {metadata: {annotations: {note: ` + note + `}}}}}`
}

var _ = Describe("After an edit of a spec", func() {
	It("a child that stays is a finding, whose title names the field and whose ID does not", func() {
		h := edited("2", "", child, ready)
		h.goal.Baseline = ended()
		h.seen.End, h.seen.Settled = moment(child), moment(child)
		plain := only(h.under("", ""))
		h.seen.Inputs[2].SoleEdit = "spec.size removed"
		Expect(only(h.under("", ""))).To(And(HaveField("Note", false), HaveField("Title()", "spec.size removed: ConfigMap is left behind"), HaveField("ID()", plain.ID())))
	})

	It("a refusal that the server keeps making is not the controller's own", func() {
		h := edited("1", "2", app("a", "False", "Invalid"), ready)
		refuse(h.seen, 422, "update", child, "field is immutable")
		Expect(h.under("", "").Fails()).To(BeTrue())
	})
})

var _ = Describe("A disruption", func() {
	It("is a change of the pod template by an upgrade, unless an input changed too", func() {
		seen := ended(deployment("new"))
		before := moment(deployment("old"))
		seen.Upgrade = &before
		Expect(verdict(seen, nil)).To(BeNil())
		for i := range seen.Inputs {
			seen.Inputs[i].Step = 0
		}
		Expect(verdict(seen, nil)).To(And(HaveField("Class", result.Disruption), HaveField("Story", ContainSubstring("note go from old to new"))))
	})

	It("is also what each restart makes of a pod template", func() {
		seen := ran(moment(deployment("a")), moment(deployment("b")))
		seen.EveryRestart = []state.Difference{{Place: state.Place{Alias: key(deployment("a")), Field: "spec.template.metadata.annotations.note"}}}
		Expect(verdict(seen, nil).Class).To(Equal(result.Disruption))
	})
})

var _ = It("The survivor of two objects with one spec is held to what it would have alone", func() {
	twin := app("b", "True", "Done")
	seen := after(trace.Deleted, twin, ready, config("owner: b"))
	seen.Inputs = append([]trace.Input{{At: 0, Step: 1, Object: key(twin), Action: trace.Created}}, seen.Inputs...)
	goal := judge.Goal{Baseline: ended(ready, config("owner: a"))}
	Expect(judge.Judge(scenario.Spec{}, seen, goal).Fails()).To(BeFalse())
	seen.Lives = append(seen.Lives, deletionOf(twin))
	Expect(judge.Judge(scenario.Spec{}, seen, goal).Fails()).To(BeTrue())
})

var _ = DescribeTable("A Secret that outlives the last custom resource", func(name string, isNote bool) {
	const owner = `{apiVersion: example.com/v1, kind: App, metadata: {name: a}, spec: {writeTo: ordered}, status: {wrote: own}}`
	seen := after(trace.Deleted, owner, token, `{kind: Secret, metadata: {name: `+name+`}}`)
	seen.Lives = []object.Change{deletionOf(owner)}
	Expect(verdict(seen, ended(token))).To(And(HaveField("Title()", HaveSuffix("Secret is left behind")), HaveField("Note", isNote)))
},
	Entry("is a note if its spec asked for it by name", "ordered", true),
	Entry("is a finding if the controller chose the name", "own", false))
