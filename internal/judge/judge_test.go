package judge_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/testobj"
)

func app(name, ready, reason string) string {
	return `{apiVersion: example.com/v1, kind: App, metadata: {name: ` + name + `}, spec: {secret: token}, ` +
		`status: {conditions: [{type: Ready, status: "` + ready + `", reason: ` + reason + `}]}}`
}

var (
	ready, waiting = app("a", "True", "Done"), app("a", "False", "NoSecret")
	token          = `{kind: Secret, metadata: {name: token}, data: {k: aHVudGVyMg==}}`
	child          = `{kind: ConfigMap, metadata: {name: child}}`
)

func key(text string) object.Key { return object.KeyOf(testobj.Parse(text)) }

func moment(texts ...string) judge.Moment {
	var objects []*unstructured.Unstructured
	for _, text := range texts {
		objects = append(objects, testobj.Parse(text))
	}
	return judge.Moment{At: time.Minute, State: state.Of(objects, state.Origin{})}
}

// ran returns a run in which the app and then its Secret were created, and what followed.
func ran(end, settled judge.Moment, more ...judge.Input) *judge.Observation {
	return &judge.Observation{
		End: end, Settled: settled, Deadline: 10 * time.Second,
		Inputs: append([]judge.Input{
			{At: 1, Step: 1, Object: key(ready), Action: judge.Created}, {At: 5, Step: 2, Object: key(token), Action: judge.Created},
		}, more...),
		Events: []trace.Event{
			{At: 2, Step: 1, Type: trace.Request, Verb: "get", Object: key(token), Code: 404},
			{At: 3, Step: 1, Type: trace.Request, Verb: "update", Object: key(ready), Code: 200},
		},
	}
}

func ended(texts ...string) *judge.Observation { return ran(moment(texts...), moment(texts...)) }

func verdict(seen, baseline *judge.Observation) *judge.Failure {
	return judge.Judge(scenario.Spec{}, seen, judge.Goal{Baseline: baseline})
}

var _ = Describe("The judge", func() {
	It("passes a run that ends as its baseline does", func() {
		Expect(verdict(ended(ready, token), ended(ready, token))).To(BeNil())
	})

	It("blames the change that woke nothing, not a later one that the subject never reads", func() {
		seen := ran(moment(waiting, token), moment(ready, token), judge.Input{At: 9, Step: 3, Object: key(child), Action: judge.Created})
		failure := verdict(seen, nil)
		Expect(failure.Class).To(Equal(result.LostTrigger))
		Expect(failure.Message).To(Equal("App a stays Ready=False/NoSecret. Secret token was created at step 2 and no write followed. " +
			"The subject does not watch the kind Secret. A restart mends it."))
	})

	DescribeTable("classes a subject that gets there late", func(late time.Duration, class result.Class, words string) {
		seen := ran(moment(waiting, token), moment(ready, token))
		seen.Late = late
		Expect(verdict(seen, ended(ready, token))).To(And(HaveField("Class", class), HaveField("Message", ContainSubstring(words))))
	},
		Entry("after a back-off", 1000*time.Second, result.Slow, "after 16m40s"),
		Entry("at the resync", 10*time.Hour, result.LostTrigger, "Only the resync"),
	)

	It("calls it wedged when a restart breaks what was right", func() {
		Expect(verdict(ran(moment(ready, token), moment(waiting, token)), nil)).To(HaveField("Class", result.Wedged))
	})

	It("never shows a Secret's value", func() {
		failure := verdict(ended(ready, token), ended(ready, `{kind: Secret, metadata: {name: token}, data: {k: b3RoZXI=}}`))
		Expect(failure.Differences).To(ConsistOf(result.Difference{Object: "Secret/token", Field: "data.k", Want: "[redacted]", Got: "[redacted, different]"}))
		Expect(failure.Message).To(HavePrefix("Secret token has the wrong value in data.k."))
	})

	It("finds a deletion under a fault that the end state hides", func() {
		born := object.Change{New: testobj.Parse(child)}
		baseline, seen := ended(ready, child), ended(ready, child)
		baseline.Lives, seen.Lives = []object.Change{born}, []object.Change{born, {Old: born.New}, born}
		Expect(verdict(seen, baseline)).To(BeNil())
		seen.Fired = []string{"500 on get"}
		Expect(verdict(seen, baseline)).To(And(HaveField("Class", result.Violation), HaveField("Message", ContainSubstring("created twice and deleted once"))))
	})

	DescribeTable("tells a bug from what may be by design", func(action judge.Action, target string, got, want []string, doubt string) {
		seen := ran(moment(got...), moment(got...), judge.Input{At: 9, Step: 3, Object: key(target), Action: action})
		failure := verdict(seen, ended(want...))
		Expect(failure.Class).To(Equal(result.Wedged))
		if doubt == "" {
			Expect(failure.Doubt).To(BeEmpty())
		} else {
			Expect(failure.Doubt).To(ContainSubstring(doubt))
		}
	},
		Entry("a child that outlives its owner", judge.Deleted, ready, []string{token, child}, []string{token}, ""),
		Entry("a child that outlives a dependency", judge.Deleted, token, []string{ready, child}, []string{waiting}, "last good result"),
		Entry("a child that is not made again", judge.Deleted, child, []string{ready, token}, []string{ready, token, child}, ""),
		Entry("an edit that stays", judge.Changed, child, []string{`{kind: ConfigMap, metadata: {name: child}, data: {k: v}}`}, []string{child}, "leave edits"),
		Entry("an update that does not arrive", judge.Changed, token,
			[]string{`{kind: ConfigMap, metadata: {name: child}, data: {k: old}}`}, []string{`{kind: ConfigMap, metadata: {name: child}, data: {k: new}}`}, ""),
		Entry("another reason for one status", judge.Changed, token, []string{app("a", "True", "Updated")}, []string{ready}, "Only the reason"),
		Entry("a counter", judge.Changed, token,
			[]string{`{kind: App, metadata: {name: a}, status: {rotations: 2}}`}, []string{`{kind: App, metadata: {name: a}, status: {rotations: 1}}`}, "counter"),
		Entry("a status that was never written", judge.Changed, token, []string{`{apiVersion: example.com/v1, kind: App, metadata: {name: a}, spec: {secret: token}}`}, []string{ready}, ""),
		Entry("a finalizer on what is in use", judge.Deleted, token,
			[]string{ready, `{kind: Secret, metadata: {name: token, deletionTimestamp: "2026-01-01T00:00:00Z"}}`}, []string{ready}, "protecting"),
		Entry("a finalizer on what is not", judge.Deleted, token,
			[]string{`{kind: Secret, metadata: {name: token, deletionTimestamp: "2026-01-01T00:00:00Z"}}`}, nil, ""),
	)

	It("doubts a difference in which two competing objects swap places", func() {
		rival := judge.Input{Step: 3, Object: key(app("b", "True", "Done")), Action: judge.Created}
		first, second := moment(ready, app("b", "False", "NoSecret")), moment(waiting, app("b", "True", "Done"))
		Expect(verdict(ran(first, first, rival), ran(second, second, rival)).Doubt).To(ContainSubstring("compete"))
	})
})
