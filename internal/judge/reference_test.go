package judge_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

var _ = Describe("The review of a reference run", func() {
	review := func(seen *judge.Observation, healthy ...scenario.KindCondition) judge.Review {
		seen.Health = healthy
		return judge.ReviewReference(scenario.Spec{}, seen, state.Noise{})
	}

	It("lists what was reached", func() {
		Expect(review(after(trace.Changed, ready, ready, token, child))).To(Equal(judge.Review{Reference: result.Reference{
			Inputs: []result.Reached{{Object: "App/a", Conditions: "Ready/Done"}}, Created: []string{"ConfigMap/child"},
		}}))
	})

	It("lists a child of the user's Deployment, and not its Pod", func() {
		const owned = `metadata: {name: web, ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, controller: true}]}`
		made := []string{`{apiVersion: v1, kind: ConfigMap, ` + owned + `}`, `{apiVersion: v1, kind: Pod, ` + owned + `}`}
		seen := ended(made...)
		for _, text := range made {
			seen.Events = append(seen.Events, trace.Event{Type: trace.Request, Verb: "update", Object: key(text), Code: 200})
		}
		seen.Inputs = nil
		Expect(review(seen).Created).To(ConsistOf("ConfigMap/web"))
	})

	It("only warns of an object that waits beside one that is healthy", func() {
		other := app("b", "True", "Done")
		seen := ran(moment(waiting, other), moment(waiting, other), trace.Input{Object: key(other), Action: trace.Created})
		seen.Events = append(seen.Events, trace.Event{Type: trace.Request, Verb: "update", Object: key(other), Code: 200})
		Expect(review(seen)).To(And(HaveField("Failing", ""), HaveField("Warnings", HaveLen(1))))
	})

	DescribeTable("finds the controller failing", func(seen func() *judge.Observation, healthy []scenario.KindCondition, words string) {
		Expect(review(seen(), healthy...).Failing).To(ContainSubstring(words))
	},
		Entry("if the server keeps refusing a write", func() *judge.Observation {
			return refuse(ended(ready), 422, "create", child, "selector does not match")
		}, nil, "422 on create ConfigMap child: selector does not match"),
		Entry("if it says so, by a condition of any name", func() *judge.Observation {
			return ended(appWith(`conditions: [{type: ReconcileSuccess, status: "False", message: no licence}]`))
		}, nil, "no licence"),
		Entry("if the condition that the user named is not reached", func() *judge.Observation {
			return ended(ready)
		}, []scenario.KindCondition{{Kind: "App", Type: "Serving"}}, "you named as healthy"),
		Entry("if that condition is of a kind that is not there", func() *judge.Observation {
			return ended(waiting)
		}, []scenario.KindCondition{{Kind: "Ap", Type: "Ready"}}, "No object has Ready=True of the kind Ap,"),
		Entry("if it cannot reach what it needs", func() *judge.Observation {
			return ended(app("a", "False", "DatabaseUnreachable"))
		}, nil, "DatabaseUnreachable"),
		Entry("if it seems to wait, and every reconcile ends in an error", func() *judge.Observation {
			seen := ended(app("a", "Unknown", "Reconciling"))
			seen.Events = append(seen.Events, slices.Repeat([]trace.Event{{At: seen.End.At + 1, Type: trace.Output, Text: "ERROR cannot log in"}}, 6)...)
			return seen
		}, nil, "cannot log in"),
		Entry("if every object waits", func() *judge.Observation {
			return ended(waiting)
		}, nil, "no input is ever healthy"),
		Entry("if it wrote nothing", func() *judge.Observation {
			return &judge.Observation{}
		}, nil, "wrote nothing"),
	)
})
