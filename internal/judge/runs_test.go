package judge_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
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
	return judge.Moment{At: time.Minute, State: state.Of(objects, state.Origin{Began: began, Now: began.Add(time.Minute), FirstRevision: 100, LastRevision: 200})}
}

// ran returns a run in which the app and then its Secret were created, and what followed.
func ran(end, settled judge.Moment, more ...trace.Input) *judge.Observation {
	return &judge.Observation{
		End: end, Settled: settled, Deadline: 10 * time.Second,
		Inputs: append([]trace.Input{
			{At: 1, Step: 1, Object: key(ready), Action: trace.Created}, {At: 5, Step: 2, Object: key(token), Action: trace.Created},
		}, more...),
		Events: []trace.Event{
			{At: 2, Step: 1, Type: trace.Request, Verb: "get", Object: key(token), Code: 404},
			{At: 3, Step: 1, Type: trace.Request, Verb: "update", Object: key(ready), Code: 200},
		},
	}
}

func ended(texts ...string) *judge.Observation { return ran(moment(texts...), moment(texts...)) }

// verdict returns the one failure of a run, or nil.
func verdict(seen, baseline *judge.Observation) *judge.Failure {
	GinkgoHelper()
	return only(judge.Judge(scenario.Spec{}, seen, judge.Goal{Baseline: baseline}))
}

func only(v judge.Verdict) *judge.Failure {
	GinkgoHelper()
	if len(v.Failures) == 0 {
		return nil
	}
	Expect(titles(v)).To(HaveLen(1))
	return v.Failures[0]
}

func titles(v judge.Verdict) (all []string) {
	for _, f := range v.Failures {
		all = append(all, string(f.Class)+" "+f.Title())
	}
	return all
}

var began = time.Date(2026, 1, 1, 10, 0, 0, 0, time.UTC)

func config(data string) string {
	return `{kind: ConfigMap, metadata: {name: child}, data: {` + data + `}}`
}

func appWith(status string) string {
	return `{apiVersion: example.com/v1, kind: App, metadata: {name: a}, status: {` + status + `}}`
}

// after returns a run that ends, with or without a restart, in the objects, after a third step.
func after(action trace.Action, target string, texts ...string) *judge.Observation {
	seen := ran(moment(texts...), moment(texts...), trace.Input{At: 9, Step: 3, Object: key(target), Action: action})
	seen.Events = append(seen.Events,
		trace.Event{At: 4, Step: 1, Type: trace.Request, Verb: "create", Object: key(child), Code: 201},
		trace.Event{At: 10, Step: 3, Type: trace.Request, Verb: "update", Object: key(ready), Code: 200})
	return seen
}

// faulted returns the steps of a run in which a fault comes first.
func faulted(fault chaos.Fault) scenario.Spec {
	return scenario.Spec{Steps: []scenario.Step{{Fault: &fault}, {}}}
}

var killAfterUpdate = chaos.Fault{Type: chaos.KillAfter, Match: chaos.Match{Verb: "update", Kind: "ConfigMap"}}

// refuse adds a request that the server keeps refusing, also after the restart.
func refuse(seen *judge.Observation, code int, verb, target, message string) *judge.Observation {
	for i := range time.Duration(4) {
		seen.Events = append(seen.Events, trace.Event{At: seen.End.At - 1 + i, Type: trace.Request, Verb: verb, Object: key(target), Code: code, Message: message})
	}
	return seen
}

func deletionOf(text string) object.Change { return object.Change{Old: testobj.Parse(text)} }
