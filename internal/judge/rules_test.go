package judge_test

import (
	"maps"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/rights"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

// hearing is all that the judge is given.
type hearing struct {
	spec scenario.Spec
	seen *judge.Observation
	goal judge.Goal
}

func (h hearing) under(rule string, mode scenario.RuleMode) judge.Verdict {
	h.spec.Compare.Rules = map[string]scenario.RuleMode{rule: mode}
	return judge.Judge(h.spec, h.seen, h.goal)
}

func against(seen *judge.Observation, want ...string) hearing {
	return hearing{seen: seen, goal: judge.Goal{Baseline: ended(want...)}}
}

func differing(got, want string) hearing { return against(ended(got), want) }

// edited is a run whose third step changed a value of the app.
func edited(old, current, got, want string) hearing {
	seen := after(trace.Changed, ready, got)
	seen.Inputs[2].Edits = []object.Edit{{Field: "spec.size", Old: old, New: current}}
	return against(seen, want)
}

func (h hearing) with(change func(*hearing)) hearing {
	change(&h)
	return h
}

func (h hearing) varying(a, b string) hearing {
	first, second := moment(a).State, moment(b).State
	first.Origin.Began, second.Origin.Began = began.Add(-1), began.Add(-2)
	h.goal.Noise = h.goal.Noise.Learn(first, second, judge.IsProgress)
	return h
}

// inOutage is a run in which the Pods of the app's Job fail, with the app as it is before that and from then on.
func inOutage(fault scenario.PodFaultType, before, after string) hearing {
	const job = `{apiVersion: batch/v1, kind: Job, metadata: {name: once, ownerReferences: [{apiVersion: example.com/v1, kind: App, name: a, uid: u}]}}`
	owner := func(text string) string { return strings.Replace(text, "name: a", "name: a, uid: u", 1) }
	h := against(ended(owner(after), job), owner(ready), job)
	h.spec.Steps = []scenario.Step{{PodFault: &scenario.PodFault{Type: fault}}, {}}
	h.seen.Outage = &judge.Outage{Before: moment(owner(before), job), After: moment(owner(after), job), LastSetback: 20, Workloads: []object.Key{key(job)}}
	return h
}

// sides has, for each rule, a run that it covers and a like one that it does not.
var sides = map[string]func() (covered, not hearing){
	"timed": func() (covered, not hearing) {
		timing := func(field string) hearing {
			return differing(config("shift: night"), config("shift: day")).with(func(h *hearing) {
				h.seen.Passage = &judge.Passage{Timed: []state.Place{{Alias: object.Key{Kind: "ConfigMap"}, Field: field}}}
			})
		}
		return timing("data.shift"), timing("data.other")
	},
	"overdue": func() (covered, not hearing) {
		lapse := judge.Lapse{Sort: judge.Overdue, Place: state.Place{Alias: object.Key{Kind: "ConfigMap", Name: "child"}, Field: "data.until"}}
		whatever, unlessRestarted := hearing{seen: ended(ready, token)}, hearing{seen: ended(ready, token)}
		whatever.seen.Passage, unlessRestarted.seen.Passage = &judge.Passage{Overdue: &lapse}, &judge.Passage{}
		unlessRestarted.seen.End.Lapses = []judge.Lapse{lapse}
		return whatever, unlessRestarted
	},
	"timer": func() (covered, not hearing) {
		return against(ended(ready, token), ready, token).with(func(h *hearing) {
			h.seen.Delay = &judge.Delay{Stuck: moment(waiting, token), Took: time.Minute}
		}), against(ran(moment(waiting, token), moment(ready, token)), ready, token)
	},
	"clock": func() (covered, not hearing) {
		return differing(config(`at: "1767261630"`), config(`at: "1767261605"`)), differing(config(`bytes: "2147483648"`), config(`bytes: "1610612736"`))
	},
	"identity": func() (covered, not hearing) {
		const one, other = "11111111-1111-4111-8111-111111111111", "22222222-2222-4222-8222-222222222222"
		holding := func(own, held string) string {
			return `{kind: ConfigMap, metadata: {name: child, uid: ` + own + `}, data: {of: ` + held + `}}`
		}
		return differing(holding(one, one), holding(other, other)), differing(holding(one, other), holding(other, other))
	},
	"revision": func() (covered, not hearing) {
		return differing(config(`v: "120"`), config(`v: "170"`)), edited("120", "170", config(`v: "120"`), config(`v: "170"`))
	},
	"list-order": func() (covered, not hearing) {
		return differing(config("l: [a, b]"), config("l: [b, a]")), differing(config("l: [a, b]"), config("l: [c, a]"))
	},
	"zero-value": func() (covered, not hearing) {
		with := func(spec string) string {
			return `{apiVersion: example.com/v1, kind: App, metadata: {name: a}, spec: {` + spec + `}}`
		}
		return differing(with("tls: false"), with("")), differing(with("tls: true"), with(""))
	},
	"notation": func() (covered, not hearing) {
		with := func(spec string) string {
			return `{apiVersion: example.com/v1, kind: App, metadata: {name: a}, spec: {` + spec + `}}`
		}
		return differing(with("size: 1024Mi, every: 1h"), with("size: 1Gi, every: 1h0m0s")), differing(with("size: 1000Mi"), with("size: 1Gi"))
	},
	"double-create": func() (covered, not hearing) {
		under := func(fault chaos.Type) hearing {
			born := object.Change{New: testobj.Parse(`{kind: ConfigMap, metadata: {name: a-1, generateName: a-}}`)}
			return differing(ready, ready).with(func(h *hearing) {
				h.spec.Steps, h.seen.Fired = []scenario.Step{{Fault: &chaos.Fault{Type: fault}}}, []string{"a fault"}
				h.goal.Baseline.Lives, h.seen.Lives = []object.Change{born}, []object.Change{born, born, {Old: born.New}}
			})
		}
		return under(chaos.LostReply), under(chaos.Error)
	},
	"message": func() (covered, not hearing) {
		return differing(appWith("message: updated"), appWith("message: created")),
			edited("small", "large", appWith("message: it is small"), appWith("message: it is large"))
	},
	"heartbeat": func() (covered, not hearing) {
		ticking := func(h *hearing) { h.seen.Heartbeats = []state.Place{{Alias: key(child), Field: "data.beat"}} }
		return differing(config("beat: a"), config("beat: b")).with(ticking), differing(config(""), config("beat: b")).with(ticking)
	},
	"ca-bundle": func() (covered, not hearing) {
		hooks := func(authority string) string {
			return `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: own},
				webhooks: [{name: a, clientConfig: {caBundle: ` + authority + `}}]}`
		}
		restarted := func() hearing { return hearing{seen: ran(moment(ready, hooks("one")), moment(ready, hooks("two")))} }
		return restarted().with(func(h *hearing) {
			h.seen.EveryRestart = []state.Difference{{Place: state.Place{Alias: key(hooks("one")), Field: "webhooks[a].clientConfig.caBundle"}}}
		}), restarted()
	},
	"random": func() (covered, not hearing) {
		return differing(config("p: x3"), config("p: x1")).varying(config("p: x1"), config("p: x2")),
			differing(config(""), config("p: x1")).varying(config("p: x1"), config("p: x2"))
	},
	"follows-workload": func() (covered, not hearing) {
		of := func(set, pod string) []string {
			return []string{statefulSet(set, "1Gi"), member(0, "198.18.0.1", pod, "")}
		}
		// The workload's own difference is one that the user has set aside.
		return against(ended(of("old", "old")...), of("new", "new")...).with(func(h *hearing) {
			h.goal.Noise = h.goal.Noise.Ignoring([]scenario.Ignore{{Object: &scenario.Ref{Kind: "StatefulSet"}}})
		}), against(ended(of("new", "old")...), of("new", "new")...)
	},
	"retained-claim": func() (covered, not hearing) {
		set, left := statefulSet("a", "1Gi"), claim("data-db-2", "1Gi")
		return against(after(trace.StatusChanged, ready, set, left), set), against(ended(set, left), set)
	},
	"claim-template": func() (covered, not hearing) {
		want := []string{statefulSet("a", "2Gi"), claim("data-db-0", "2Gi")}
		return against(ended(statefulSet("a", "1Gi"), want[1]), want...), against(ended(statefulSet("a", "1Gi"), claim("data-db-0", "1Gi")), want...)
	},
	"shrugged-off": func() (covered, not hearing) {
		denied := func(tries int) hearing {
			return differing(ready, ready).with(func(h *hearing) {
				h.seen.Users, h.seen.Waiver = []string{"u"}, &judge.Waiver{At: time.Hour, Changes: []state.Difference{{Place: state.Place{Alias: key(child)}}}}
				h.seen.Events = append(h.seen.Events, slices.Repeat([]trace.Event{{
					At: 6, Type: trace.Request, Actor: trace.ByController, Verb: "create", Object: key(child), Code: 403,
					Message: `User "u" cannot create resource "configmaps" in API group ""`,
				}}, tries)...)
			})
		}
		return denied(1), denied(3)
	},
	"owner-permission": func() (covered, not hearing) {
		lacking := func(h *hearing) {
			h.seen.MissingForOwners = []rights.Right{{Verb: "update", Resource: "apps/finalizers"}}
		}
		return differing(ready, ready).with(lacking), differing(waiting, ready).with(lacking)
	},
	"history": func() (covered, not hearing) {
		return threeStates(config(`rev: "1"`), config(`rev: "2"`), config(`rev: "1"`)),
			threeStates(config(`size: "2"`), config(`size: "2"`), config(`size: "1"`))
	},
	"final-condition": func() (covered, not hearing) {
		final := func(reason string) func(*hearing) {
			return func(h *hearing) {
				h.spec.Steps, h.spec.Compare.Final = make([]scenario.Step, 2), []scenario.KindCondition{{Type: "Ready", Status: "False", Reason: reason}}
			}
		}
		return differing(waiting, ready).with(final("NoSecret")), differing(waiting, ready).with(final("Denied"))
	},
	"late-crd": func() (covered, not hearing) {
		crd := testobj.Objects(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: apps.example.com}}`)
		return differing(waiting, ready).with(func(h *hearing) { h.spec.Steps = []scenario.Step{{Apply: crd}} }), differing(waiting, ready)
	},
	"cached-lookup": func() (covered, not hearing) {
		failing := differing(waiting, ready).with(func(h *hearing) {
			h.spec = faulted(chaos.Fault{Type: chaos.Lookup, Match: chaos.Match{Kind: "Secret", From: chaos.FromHandler}})
		})
		return failing.with(func(h *hearing) { h.goal.UnlikelyLookups = true }), failing
	},
	"race": func() (covered, not hearing) {
		racy := differing(config("mode: degraded"), config("mode: standard"))
		return racy.varying(config("mode: standard"), config("mode: degraded")), racy
	},
	"reason": func() (covered, not hearing) {
		return differing(app("a", "True", "Updated"), ready), differing(waiting, ready)
	},
	"record": func() (covered, not hearing) {
		return differing(appWith("rotations: 2"), appWith("rotations: 1")), edited("2", "1", appWith("size: 2"), appWith("size: 1"))
	},
	"competitors": func() (covered, not hearing) {
		rivals := func(got, want []string) hearing {
			rival := trace.Input{At: 7, Step: 3, Object: key(app("b", "True", "Done")), Action: trace.Created}
			return hearing{seen: ran(moment(got...), moment(got...), rival), goal: judge.Goal{Baseline: ran(moment(want...), moment(want...), rival)}}
		}
		won, lost := app("b", "True", "Done"), app("b", "False", "NoSecret")
		return rivals([]string{waiting, won}, []string{ready, lost}), rivals([]string{waiting, lost}, []string{ready, lost})
	},
	"edit-kept": func() (covered, not hearing) {
		return against(after(trace.Changed, child, ready, config("k: edited")), ready, config("k: v")),
			against(after(trace.Changed, child, waiting, config("k: edited")), ready, config("k: v"))
	},
	"one-shot": func() (covered, not hearing) {
		const job = `{apiVersion: batch/v1, kind: Job, metadata: {name: once}}`
		return against(after(trace.Deleted, job, ready), ready, job), against(after(trace.Deleted, child, ready), ready, child)
	},
	"in-use": func() (covered, not hearing) {
		const dying = `{kind: Secret, metadata: {name: token, deletionTimestamp: "2026-01-01T00:00:00Z"}}`
		return against(after(trace.Deleted, token, ready, dying), ready), against(after(trace.Deleted, token, dying))
	},
	"adopted": func() (covered, not hearing) {
		return against(after(trace.Deleted, ready), token), against(after(trace.Deleted, child, ready), ready, child)
	},
	"openly-refused": func() (covered, not hearing) {
		return edited("1", "2", app("a", "False", "ShrinkNotSupported"), ready), edited("1", "2", app("a", "False", "Progressing"), ready)
	},
	"kept-data": func() (covered, not hearing) {
		return edited("2", "1", claim("data", "2Gi"), claim("data", "1Gi")), edited("1", "2", claim("data", "1Gi"), claim("data", "2Gi"))
	},
	"unset-replicas": func() (covered, not hearing) {
		of := func(n string) string {
			return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: ` + n + `}}`
		}
		return edited("3", "", of("3"), of("1")), edited("3", "1", of("3"), of("1"))
	},
	"last-good": func() (covered, not hearing) {
		return against(after(trace.Deleted, token, ready, child), waiting), against(after(trace.Deleted, ready, token, child), token)
	},
	"failed-job": func() (covered, not hearing) {
		noticed := inOutage(scenario.PodJobFails, waiting, waiting).with(func(h *hearing) {
			h.seen.Events = append(h.seen.Events, trace.Event{At: 21, Type: trace.Change, Actor: trace.ByController, Object: key(ready)})
		})
		return noticed, inOutage(scenario.PodJobFails, waiting, waiting)
	},
	"early-ready": func() (covered, not hearing) {
		return inOutage(scenario.PodPullFails, ready, ready), inOutage(scenario.PodPullFails, waiting, ready)
	},
	"later-trouble": func() (covered, not hearing) {
		troubled := func(after string) hearing {
			return inOutage(scenario.PodCrashLoop, ready, after).with(func(h *hearing) {
				h.seen.Outage, h.seen.Trouble = nil, h.seen.Outage
				h.seen.Trouble.After.At += time.Hour
			})
		}
		return troubled(ready), troubled(waiting)
	},
	"forced-rollback": func() (covered, not hearing) {
		stuck := func(strategy string) hearing {
			set := `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {updateStrategy: {type: ` + strategy + `}}}`
			pod := func(tag string) string {
				return `{apiVersion: v1, kind: Pod, spec: {containers: [{name: db, image: "db` + tag + `"}]}, metadata: {name: db-0, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, controller: true}]}}`
			}
			return against(ended(set, pod(object.MissingTag)), set, pod(":1"))
		}
		return stuck("RollingUpdate"), stuck("OnDelete")
	},
	"exact-labels": func() (covered, not hearing) {
		losing := func(what judge.Mark) hearing {
			return differing(ready, ready).with(func(h *hearing) { h.seen.Undone = []judge.Undone{{Object: key(token), What: what}} })
		}
		return losing(judge.LabelMark), losing(judge.AnnotationMark)
	},
	"start-up-panic": func() (covered, not hearing) {
		panicking := func(startingUp bool) hearing {
			return differing(ready, ready).with(func(h *hearing) {
				h.seen.Crashes = []judge.Crash{{Panic: "panic: 500", StartingUp: startingUp, Lasting: !startingUp}}
			})
		}
		return panicking(true), panicking(false)
	},
	"refused-write": func() (covered, not hearing) {
		return against(refuse(ended(ready), 422, "update", token, "no new finalizers"), ready),
			against(refuse(ended(waiting), 422, "update", token, "no new finalizers"), ready)
	},
}

var _ = Describe("The rules", func() {
	It("all have a test on each side", func() {
		// Those two are about several runs, so they are tested on a real controller.
		Expect(append(slices.Collect(maps.Keys(sides)), judge.RuleSteadyRestart, "no-effect")).To(ConsistOf(judge.RuleNames()))
	})

	for _, name := range slices.Sorted(maps.Keys(sides)) {
		It(name+" sets aside and counts what it covers, nothing else, and nothing once it is switched", func() {
			covered, not := sides[name]()
			excused := covered.under("", "")
			Expect(excused.Fails()).To(BeFalse(), "%s", titles(excused))
			Expect(excused.SetAside).To(HaveKey(name))
			Expect(not.under("", "").Fails()).To(BeTrue())

			Expect(covered.under(name, scenario.RuleOff).SetAside).NotTo(HaveKey(name))
			Expect(covered.under(name, scenario.RuleFail).Failures).To(ContainElement(And(HaveField("Note", false), HaveField("Rule", name))))
		})
	}
})

var _ = It("Versions that are equal as amounts are no other notation", func() {
	with := func(version string) string {
		return `{apiVersion: example.com/v1, kind: App, metadata: {name: a}, spec: {version: "` + version + `"}}`
	}
	Expect(differing(with("1.10"), with("1.1")).under("", "").Fails()).To(BeTrue())
})

var _ = Describe("What a deleted custom resource gave a child that is still wanted", func() {
	const rule = `{apiVersion: example.com/v1, kind: Rule, metadata: {name: extra}}`
	staying := func(spec, without string) judge.Verdict {
		user := strings.Replace(ready, "secret: token", spec, 1)
		seen := after(trace.Deleted, rule, user, config("k: v, extra: w"))
		seen.Inputs = slices.Insert(seen.Inputs, 0, trace.Input{Object: key(rule), Action: trace.Created})
		seen.Earlier = []state.State{moment(user, rule, config("k: v, extra: w")).State}
		return against(seen, strings.Replace(without, "secret: token", spec, 1), config("k: v")).under("", "")
	}

	It("is stale if it was only selected, and a fresh create does well without it", func() {
		Expect(only(staying("rules: {matchLabels: {team: extra}}", ready))).To(And(HaveField("Note", false), HaveField("Title()", "Rule deleted: ConfigMap keeps data.extra")))
	})

	It("may be the last good result if an input names it, or a fresh create fails", func() {
		for _, v := range []judge.Verdict{staying("rule: extra", ready), staying("size: 1", waiting)} {
			Expect(v.Fails()).To(BeFalse())
			Expect(v.SetAside).To(HaveKey("last-good"))
		}
	})
})

var _ = It("A condition that only a change brings is no record of the past while another object is stuck", func() {
	busy := appWith(`conditions: [{type: Ready, status: "True", reason: Done}, {type: Issuing, status: "True", reason: Changed}]`)
	done := appWith(`conditions: [{type: Ready, status: "True", reason: Done}]`)
	request := strings.Replace(app("request", "False", "Pending"), "App", "Request", 1)
	Expect(only(against(after(trace.Changed, ready, busy), done).under("", ""))).To(HaveField("Rule", "record"))
	Expect(only(against(after(trace.Changed, ready, busy, request), done).under("", ""))).To(And(HaveField("Note", false), HaveField("Title()", ContainSubstring("Issuing"))))
})

var _ = It("A run brings a time forward if one that is still to come has become earlier", func() {
	moved := func(to string) bool {
		seen := ended(appWith(`renewAt: "` + to + `"`))
		seen.SetUp = moment(appWith(`renewAt: "2026-03-01T00:00:00Z"`))
		return seen.BringsTimeForward()
	}
	Expect([]bool{moved("2026-02-01T00:00:00Z"), moved("2026-04-01T00:00:00Z"), moved("2025-01-01T00:00:00Z")}).To(Equal([]bool{true, false, false}))
})

var _ = It("A ready condition of an earlier generation is no dishonest status", func() {
	observing := func(generation string) judge.Verdict {
		app := `{apiVersion: example.com/v1, kind: App, metadata: {name: a, generation: 2}, ` +
			`status: {conditions: [{type: Ready, status: "True", observedGeneration: ` + generation + `}]}}`
		h := inOutage(scenario.PodPullFails, waiting, ready)
		owner := testobj.Parse(app)
		owner.SetUID("u")
		h.seen.Outage.After.State.Objects[key(ready)] = owner
		return judge.Judge(h.spec, h.seen, h.goal)
	}
	Expect(observing("2").Fails()).To(BeTrue())
	Expect(observing("1").Failures).To(BeEmpty())
})

var _ = DescribeTable("An owner that turns ready after its child has failed", func(after time.Duration, isNote bool) {
	h := inOutage(scenario.PodPullFails, waiting, ready)
	h.seen.Outage.Before.At, h.seen.Outage.After.At = 0, time.Hour
	h.seen.Events = append(h.seen.Events,
		trace.Event{At: time.Second, Type: trace.Change, Actor: trace.ByManager, Object: h.seen.Outage.Workloads[0]},
		trace.Event{At: time.Second + after, Type: trace.Change, Actor: trace.ByController, Object: key(ready), Text: "Ready"})
	Expect(only(h.under("", ""))).To(HaveField("Note", isNote))
},
	Entry("has taken that for success if it does so at once", time.Millisecond, false),
	Entry("may only have polled for something else if it does so soon", 5*time.Second, true),
	Entry("has given up if it does so much later", 10*time.Minute, false))
