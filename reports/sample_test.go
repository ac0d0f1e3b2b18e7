package reports_test

import (
	"fmt"
	"time"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/redact"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/trace"
)

var (
	widget = object.Key{Group: "example.com", Kind: "Widget", Namespace: "shop", Name: "front"}
	token  = object.Key{Kind: "Secret", Namespace: "shop", Name: "front-token"}
	config = object.Key{Kind: "ConfigMap", Namespace: "shop", Name: "front-config"}
)

const sampleReplay = `apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata: {name: token-late}
spec:
  steps:
    - apply: {apiVersion: example.com/v1, kind: Widget, metadata: {name: front, namespace: shop}}
    - apply: {apiVersion: v1, kind: Secret, metadata: {name: front-token, namespace: shop}, stringData: {token: open-sesame}}
`

// script writes a made-up trace.
type script struct {
	events []trace.Event
	at     time.Duration
	number int
}

func (s *script) add(e trace.Event) *script {
	s.at += 17 * time.Millisecond
	e.At, e.Step = s.at, s.number
	s.events = append(s.events, e)
	return s
}

func started() *script {
	s := (&script{}).add(trace.Event{Type: trace.Lifecycle, Text: "started"}).log("INFO\tsetup\tstarting manager")
	for _, key := range []object.Key{widget, config} {
		s.request("list", object.Key{Kind: key.Kind}, 200).request("watch", object.Key{Kind: key.Kind}, 200)
	}
	return s
}

func (s *script) apply(key object.Key) *script {
	s.number++
	return s.add(trace.Event{Type: trace.Step, Object: key, Text: "apply " + key.String()}).
		add(trace.Event{Type: trace.Change, Object: key, Verb: "created"})
}

func (s *script) request(verb string, key object.Key, code int) *script {
	return s.add(trace.Event{Type: trace.Request, Verb: verb, Object: key, Code: code})
}

func (s *script) status(conditions string) *script {
	return s.add(trace.Event{Type: trace.Request, Verb: "update", Subresource: "status", Object: widget, Code: 200}).
		add(trace.Event{Type: trace.Change, Verb: "updated", Object: widget, Text: conditions}).
		add(trace.Event{Type: trace.Watch, Verb: "MODIFIED", Object: widget})
}

func (s *script) log(line string) *script { return s.add(trace.Event{Type: trace.Output, Text: line}) }

func (s *script) succeed() *script {
	return s.request("get", token, 200).request("create", config, 201).
		add(trace.Event{Type: trace.Change, Verb: "created", Object: config}).status("Ready=True/Configured")
}

func (s *script) judged(after time.Duration, text string) *script {
	s.number++
	s.at += after
	return s.add(trace.Event{Type: trace.Lifecycle, Text: text})
}

func sampleFindings() (late, loop result.Finding) {
	passing := started().apply(token).apply(widget).succeed().judged(0, "when idle").events
	late = result.Finding{
		ID: "lost-trigger-3f9a1c", Class: result.LostTrigger, Object: widget.Path(), Scenario: "widgets",
		Message: "Widget shop/front stays Ready=False/TokenMissing. Secret shop/front-token was created at step 2 and no write followed. " +
			"Secrets are not watched. A restart fixes it.",
		Hint:   "Watch Secrets and map each to the Widgets that name it, or return an error so that the work is retried.",
		Replay: "replays/token-late.yaml", ReplayFile: []byte(sampleReplay), ReplayExcerpt: new(redact.Masker).Excerpt([]byte(sampleReplay)),
		Steps: []string{"apply " + widget.String(), "apply " + token.String()}, Runs: []string{"run-1"}, Recurred: 3, Attempts: 3,
		Differences: []result.Difference{
			{Object: config.Path(), Want: "present"},
			{Object: widget.Path(), Field: "status.conditions[Ready].reason", Want: "Configured", Got: "TokenMissing"},
		},
		Failing: started().apply(widget).request("get", token, 404).log("\x1b[31mERROR\x1b[0m\tthe token is missing").status("Ready=False/TokenMissing").
			apply(token).judged(10*time.Second, "the deadline passed").add(trace.Event{Type: trace.Lifecycle, Text: "restarted"}).succeed().events,
		Passing: passing,
	}
	looping := started().apply(token).apply(widget).request("get", token, 200).request("create", config, 201).
		add(trace.Event{Type: trace.Change, Verb: "created", Object: config}).add(trace.Event{Type: trace.Fault, Text: "killed after create " + config.String()}).
		add(trace.Event{Type: trace.Lifecycle, Text: "started"})
	for range 400 {
		looping.request("create", config, 409).status("Ready=False/CreateFailed").log("ERROR\tReconciler error\tconfigmaps \"front-config\" already exists")
	}
	loop = result.Finding{
		ID: "hot-loop-77b0e2", Class: result.HotLoop, Object: widget.Path(), Scenario: "widgets",
		Message: "The controller wrote the status of Widget shop/front 400 times: status.lastAttempt keeps changing.",
		Replay:  "replays/loop.yaml", ReplayFile: []byte("kind: Scenario\n"), Runs: []string{"run-2"}, Recurred: 2, Attempts: 3,
		Failing: looping.events, Passing: passing,
	}
	return late, loop
}

// sample is a made-up report with something of everything.
func sample() *result.Report {
	late, loop := sampleFindings()
	r := &result.Report{
		APIVersion: result.APIVersion, Mode: "explore", Subject: "./bin/manager --health-probe-bind-address '127.0.0.1:{port}'", Seed: 7,
		StartedAt: time.Date(2026, 3, 1, 9, 30, 0, 0, time.UTC), Seconds: 48.2,
		Findings: []result.Finding{late, loop},
		Notes: []result.Finding{{
			ID: "wedged-0c41d8", Class: result.Wedged, Object: config.Path(), Message: "ConfigMap shop/front-config keeps an edit.",
			Reason: "The controller may leave this field to its users.", Replay: "replays/edit.yaml", ReplayFile: []byte("kind: Scenario # edit\n"),
		}},
		Accepted: []result.Finding{{
			ID: "wedged-9d2e55", Class: result.Wedged, Object: token.Path(), Message: "Secret shop/front-token is not made again.",
			Reason: "Tokens are issued by hand.", Replay: "replays/token.yaml", ReplayFile: []byte("kind: Scenario # token\n"),
		}},
		Warnings: []string{"Widget shop/back never became Ready in the reference run."},
	}
	const first = "apply Secret front-token, apply Widget front"
	add := func(run result.Run) {
		run.ID, run.Scenario, run.Seconds = fmt.Sprintf("run-%d", len(r.Runs)+1), "widgets", 0.8
		r.Runs = append(r.Runs, run)
	}
	add(result.Run{Order: "apply Widget front, apply Secret front-token", Outcome: result.Failed, Finding: late.ID, Message: late.Message})
	add(result.Run{Order: first, Family: "kill", Fault: "kill after create ConfigMap", Fired: []string{"at step 2, on create " + config.String()}, Outcome: result.Failed, Finding: loop.ID})
	add(result.Run{Order: first, Family: "hold", Fault: "hold Secrets", Outcome: result.Inconclusive, Message: "the fault never fired"})
	add(result.Run{Order: first + ", edit ConfigMap front-config", Outcome: result.Passed, Finding: r.Notes[0].ID})
	for _, order := range []string{first, first + ", delete Widget front"} {
		add(result.Run{Order: order, Outcome: result.Passed})
		for i, family := range []string{"kill", "kill", "kill", "error", "error", "error", "error", "error", "hold", "down"} {
			add(result.Run{Order: order, Family: family, Fault: fmt.Sprintf("%s %d", family, i), Fired: []string{"at step 2"}, Outcome: result.Passed})
		}
	}
	r.LeftOut = []result.Run{{ID: "run-99", Scenario: "widgets", Order: first, Family: "down", Outcome: result.Skipped, Message: "the budget ran out"}}
	r.Summarize()
	return r
}

// manyRuns is a report of n orders, of which the last fails.
func manyRuns(n int) *result.Report {
	r := sample()
	failed := r.Runs[0]
	r.Runs = nil
	for i := range n - 1 {
		r.Runs = append(r.Runs, result.Run{ID: fmt.Sprint(i), Scenario: "widgets", Order: fmt.Sprintf("order %d of seven objects", i), Outcome: result.Passed})
	}
	r.Runs = append(r.Runs, failed)
	r.Summarize()
	return r
}
