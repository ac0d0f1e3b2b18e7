package judge_test

import (
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

// threeStates is a run that edits the app's spec, with the children before that, after it, and of a fresh create.
// Several are parted by ---.
func threeStates(before, after, fresh string) hearing {
	with := func(children string) []string {
		return slices.DeleteFunc(append(strings.Split(children, "---"), ready), func(text string) bool { return text == "" })
	}
	h := edited("2", "1", ready, ready)
	h.seen.End, h.seen.Settled, h.goal.Baseline = moment(with(after)...), moment(with(after)...), ended(with(fresh)...)
	h.seen.Earlier = []state.State{moment(with(before)...).State}
	return h
}

func named(name, data string) string {
	return `{kind: ConfigMap, metadata: {name: ` + name + `}, data: {` + data + `}}`
}

func request(phase, team string) string {
	return `{apiVersion: example.com/v1, kind: Request, metadata: {name: r, labels: {team: ` + team + `}}, status: {phase: ` + phase + `}}`
}

func annotated(value string) string {
	return `{kind: ConfigMap, metadata: {name: child, annotations: {hash: "` + value + `"}}}`
}

func beAFinding() types.GomegaMatcher { return HaveField("Fails()", true) }

func beANote(rule string) types.GomegaMatcher {
	return HaveField("Failures", ConsistOf(And(HaveField("Note", true), HaveField("Rule", rule))))
}

func beHistory() types.GomegaMatcher {
	return And(HaveField("Failures", BeEmpty()), HaveField("SetAside", HaveKey("history")))
}

var _ = Describe("With the states before a change, after it and of a fresh create,", func() {
	workload := func(replicas string) string {
		return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {minReadySeconds: ` + replicas + `}}`
	}

	DescribeTable("the verdict on", func(before, after, fresh string, want types.GomegaMatcher) {
		Expect(threeStates(before, after, fresh).under("", "")).To(want)
	},
		Entry("a hash that moves elsewhere", annotated("9f2c41d7"), annotated("03b7ee1a"), annotated("c4a19b52"), beHistory()),
		Entry("a decimal hash that happens to be short", annotated("7500275145911078965"), annotated("1084979467729789"), annotated("17546527973723612406"), beHistory()),
		Entry("one in decimal", annotated("17293847561029384756"), annotated("938475610293847561"), annotated("5610293847561029387"), beHistory()),
		Entry("one in base64", annotated("q83vEjRWeJq+3vASNFZ4mg=="), annotated("3vAS/FZ4mqvN7xI0VniavA=="), annotated("EjRWeJq83vASNFZ4m+vN7w=="), beHistory()),
		Entry("a hash that stays", annotated("9f2c41d7"), annotated("9f2c41d7"), annotated("c4a19b52"), beAFinding()),
		Entry("a counter in a text", config("id: size-2-rev1"), config("id: size-1-rev2"), config("id: size-1-rev1"), beHistory()),
		Entry("a counter beside a stale number", config("id: size-2-rev1"), config("id: size-2-rev2"), config("id: size-1-rev1"), beAFinding()),
		Entry("a sum of the old and the new", config(`size: "2"`), config(`size: "3"`), config(`size: "1"`), beAFinding()),
		Entry("a size that is worked out wrongly", config(`b: "2147483648"`), config(`b: "1000000000"`), config(`b: "1073741824"`), beAFinding()),
		Entry("a word that an update gets wrong", config("mode: fast"), config("mode: default"), config("mode: safe"), beAFinding()),
		Entry("a setting of a workload that creeps up", workload("1"), workload("2"), workload("1"), beAFinding()),
		Entry("a text that keeps the old value", config("hosts: a"), config(`hosts: "a,b"`), config("hosts: b"), beAFinding()),
		Entry("a list that keeps the old item", config(`l: "[b]"`), config(`l: "[a, b]"`), config(`l: "[a]"`), beAFinding()),
		Entry("a field that only a change adds", config("k: v"), config("k: v, reloaded: settings"), config("k: v"), beANote("record")),
		Entry("a timestamp that only a change adds", config(""), config(`restartedAt: "2026-01-01T10:00:05Z"`), config(""), beHistory()),
		Entry("a field that should have gone", config("k: v, old: x"), config("k: v, old: x"), config("k: v"), beAFinding()),

		Entry("a child that is named by its revision", named("req-1", "k: old"), named("req-2", "k: new"), named("req-1", "k: new"), beHistory()),
		Entry("one that is named by a hash", named("req-7d9f8b6c5", "k: old"), named("req-5c6b7f4d9", "k: new"), named("req-86bd4cf77", "k: new"), beHistory()),
		Entry("one that has the old content", named("req-1", "k: old"), named("req-2", "k: old"), named("req-1", "k: new"), beAFinding()),
		Entry("one whose predecessor is kept", named("req-1", "k: old"), named("req-1", "k: old")+"---"+named("req-2", "k: new"),
			named("req-1", "k: new"), beANote("kept-data")),
		Entry("a request that has finished, and is kept", "", `{apiVersion: example.com/v1, kind: Request, metadata: {name: r}, status: {phase: Completed}}`, "", beANote("kept-data")),
		Entry("one that has finished, and keeps an old label", request("Completed", "old"), request("Completed", "old"), request("Completed", "new"), beANote("one-shot")),
		Entry("one that runs, and keeps an old label", request("Running", "old"), request("Running", "old"), request("Running", "new"), beAFinding()),
		Entry("one that is still in service", "", `{apiVersion: example.com/v1, kind: Request, metadata: {name: r}, status: {phase: Running}}`, "", beAFinding()),
		Entry("a revision that never comes", named("req-1", "k: old"), named("req-1", "k: old"), named("req-1", "k: new"), beAFinding()),
		Entry("a child that is named by a wrong value", named("size-2", "k: v"), named("size-3", "k: v"), named("size-1", "k: v"), beAFinding()),
		Entry("one child too many of a numbered set", named("copy-1", "k: v"), named("copy-1", "k: v")+"---"+named("copy-2", "k: v"),
			named("copy-1", "k: v"), beAFinding()),
	)

	It("takes an edit of one field that reaches no child for one bug, in however many kinds it is missed", func() {
		children := func(value string) string {
			return named("child", "k: "+value) + `---{apiVersion: v1, kind: Service, metadata: {name: child}, spec: {externalName: ` + value + `.test}}`
		}
		h := threeStates(children("old"), children("old"), children("new"))
		Expect(h.under("", "").Failures).To(HaveLen(2))
		h.seen.Inputs[2].SoleEdit = "spec.size changed"
		Expect(h.under("", "").Failures).To(HaveLen(1))
	})

	It("takes what each change renews, and a fresh create lacks, for a record", func() {
		h := threeStates(config("reloaded: first"), config("reloaded: second"), config(""))
		Expect(h.under("", "")).To(beAFinding())
		h.seen.Earlier = slices.Insert(h.seen.Earlier, 0, moment(config("")).State)
		Expect(h.under("", "")).To(beANote("record"))
	})

	It("takes a revision that the last change has made anew for its own", func() {
		second := func(uid, data string) string { return named("req-2, uid: "+uid, data) }
		before := named("req-1", "k: good") + "---" + second("a", "k: bad")
		Expect(threeStates(before, second("b", "k: good"), named("req-1", "k: good")).under("", "")).To(beHistory())
		Expect(threeStates(before, second("b", "k: bad"), named("req-1", "k: good")).under("", "")).To(beAFinding())
	})

	It("does not ask a last good result for what a failing create leaves half done", func() {
		h := threeStates("", "", "")
		h.goal.Baseline = ended(waiting, child)
		Expect(h.under("", "")).To(And(Not(beAFinding()), HaveField("SetAside", HaveKey("last-good"))))
		h.goal.Baseline = ended(ready, child)
		Expect(h.under("", "")).To(beAFinding())
	})

	DescribeTable("an input that is created again", func(kept, missing string, want types.GomegaMatcher) {
		const data = `{kind: Secret, metadata: {name: data}}`
		owner := `{apiVersion: example.com/v1, kind: App, metadata: {name: a}, spec: {secret: data}}`
		seen := after(trace.Deleted, owner, owner, data)
		seen.Inputs = append(seen.Inputs, trace.Input{At: 11, Step: 4, Object: key(owner), Action: trace.Created})
		seen.Lives, seen.Earlier = append(seen.Lives, deletionOf(owner)), []state.State{moment(strings.Replace(data, "data", kept, 1)).State}
		Expect(against(seen, owner, data, missing).under("", "")).To(want)
	},
		Entry("need not repeat the Job whose Secret it finds", "data", `{apiVersion: batch/v1, kind: Job, metadata: {name: once}}`, beANote("one-shot")),
		Entry("must repeat it if that had gone", "other", `{apiVersion: batch/v1, kind: Job, metadata: {name: once}}`, beAFinding()),
		Entry("must make its other children", "data", child, beAFinding()),
	)

	It("takes a generation that has risen to an edit's old value for no stale copy", func() {
		at := func(n string) string {
			return `{kind: ConfigMap, metadata: {name: child, generation: ` + n + `, annotations: {source: "` + n + `"}}}`
		}
		Expect(threeStates(at("1"), at("2"), at("1")).under("", "")).To(beHistory())
		Expect(threeStates(at("2"), at("2"), at("1")).under("", "")).To(beAFinding())
	})

	It("holds a hash in content to the same change from another old value", func() {
		h := threeStates(config("h: 9f2c41d7"), config("h: 03b7ee1a"), config("h: c4a19b52"))
		Expect(h.under("", "")).To(And(beHistory(), HaveField("NeedsDetour()", true)))
		h.goal.Detour = threeStates(config("h: 77aa01bc"), config("h: 03b7ee1a"), "").seen
		Expect(h.under("", "")).To(beHistory())
		h.goal.Detour = threeStates(config("h: 77aa01bc"), config("h: e5d4c3b2"), "").seen
		Expect(h.under("", "")).To(beAFinding())
	})

	It("excuses no hash where the object is unhealthy, or the baseline took the same steps", func() {
		h := threeStates(annotated("9f2c41d7"), annotated("03b7ee1a"), annotated("c4a19b52"))
		h.goal.Baseline.Inputs = h.seen.Inputs
		Expect(h.under("", "")).To(beAFinding())
		h = threeStates(annotated("9f2c41d7"), "", annotated("c4a19b52"))
		h.seen.End, h.seen.Settled = moment(waiting, annotated("03b7ee1a")), moment(waiting, annotated("03b7ee1a"))
		Expect(h.under("", "").SetAside).NotTo(HaveKey("history"))
	})

	It("leaves to a fault what a note has kept, and not what the change has set going", func() {
		added := threeStates(config("k: v"), config("k: v, reloaded: settings"), config("k: v")).under("", "")
		Expect(added.LeftToHistory(false)).To(BeEmpty())
		Expect(added.LeftToHistory(true)).To(ConsistOf(HaveField("Field", "data.reloaded")))
		kept, _ := sides["last-good"]()
		Expect(kept.under("", "").LeftToHistory(false)).To(ContainElement(state.Place{Alias: key(child)}))
	})

	Describe("a stale field", func() {
		var h hearing
		refusal := judge.Warning{Object: key(ready), Reason: "Unsupported", Message: "size 1 is not supported", Step: 4}
		BeforeEach(func() { h = threeStates(config(`size: "2"`), config(`size: "2"`), config(`size: "1"`)) })

		It("is a note if a refusal comes with the change", func() {
			h.seen.Warnings = []judge.Warning{refusal}
			Expect(h.under("", "")).To(beANote("openly-refused"))
			Expect(only(h.under("", "")).Story).To(ContainSubstring(refusal.Message))
		})

		It("is a finding if what comes with the change is about something else", func() {
			h.seen.Warnings = []judge.Warning{{Object: key(ready), Message: "oversized statistics: connection refused", Step: 4}}
			Expect(h.under("", "")).To(beAFinding())
		})

		It("is a finding if the warning was there before", func() {
			h.seen.Warnings = []judge.Warning{refusal}
			h.seen.Warnings[0].Step = 3
			Expect(h.under("", "")).To(beAFinding())
		})

		It("is a finding if a fresh create gets the warning too", func() {
			h.seen.Warnings, h.goal.Baseline.Warnings = []judge.Warning{refusal}, []judge.Warning{refusal}
			Expect(h.under("", "")).To(beAFinding())
		})

		It("is a finding whatever the field's description says, which only gives a hint", func() {
			h.spec.CRDs = testobj.Objects(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: apps.example.com},
				spec: {group: example.com, names: {kind: App}, versions: [{name: v1, schema: {openAPIV3Schema: {properties: {spec: {properties: {
				size: {description: Workers are only created while it is not paused.}}}}}}}]}}`)
			Expect(only(h.under("", ""))).To(And(HaveField("Note", false), HaveField("Hint", ContainSubstring("description of spec.size"))))
		})
	})

	Describe("a child that stays after an update of a built-in input", func() {
		var h hearing
		BeforeEach(func() { h = against(after(trace.Changed, token, token, child), token) })

		It("is a finding", func() { Expect(h.under("", "")).To(beAFinding()) })

		It("is a note if only a fresh create complains of the new value", func() {
			complaint := trace.Event{At: time.Hour, Step: 1, Type: trace.Output, Text: "ERROR cannot parse the token"}
			h.goal.Baseline.Events = append(h.goal.Baseline.Events, complaint)
			Expect(h.under("", "")).To(beANote("last-good"))
			h.seen.Events = append(h.seen.Events, complaint)
			Expect(h.under("", "")).To(beAFinding())
		})
	})

	It("keeps the note on a result whose source is deleted beside a second copy", func() {
		source := func(name string) string {
			return `{apiVersion: example.com/v1, kind: Issuer, metadata: {name: ` + name + `}, spec: {selfSigned: {}}}`
		}
		seen := after(trace.Deleted, source("token"), ready, source("second"))
		seen.Lives = append(seen.Lives, deletionOf(source("token")))
		for _, name := range []string{"token", "second"} {
			seen.Inputs = slices.Insert(seen.Inputs, 0, trace.Input{Object: key(source(name)), Action: trace.Created})
		}
		Expect(against(seen, waiting, source("second")).under("", "")).To(beANote("last-good"))
	})

	DescribeTable("a deleted child of a custom kind that is not made again", func(status, owner string, want types.GomegaMatcher) {
		request := `{apiVersion: example.com/v1, kind: Request, metadata: {name: once}, status: {` + status + `}}`
		seen := after(trace.Deleted, request, owner)
		seen.Lives = append(seen.Lives, deletionOf(request))
		Expect(against(seen, ready, request).under("", "")).To(want)
	},
		Entry("is a note if it had finished", "phase: Completed", ready, beANote("one-shot")),
		Entry("or been issued", `conditions: [{type: Ready, status: "True", reason: Issued}]`, ready, beANote("one-shot")),
		Entry("is a finding if it was in service", `conditions: [{type: Ready, status: "True", reason: Succeeded}]`, ready, beAFinding()),
		Entry("or if its owner suffers", "phase: Completed", waiting, beAFinding()),
	)

	It("goes by the user's healthy condition in deciding that a restart did harm", func() {
		with := func(status string) string { return appWith(`conditions: [{type: Leading, status: "` + status + `"}]`) }
		seen := ran(moment(with("True")), moment(with("False")))
		Expect(verdict(seen, nil).Class).To(Equal(result.LostTrigger))
		seen.Health = judge.Health{{Type: "Leading"}}
		Expect(verdict(seen, nil)).To(And(HaveField("Class", result.Wedged), HaveField("Trigger.Text", "Restart")))
		Expect(seen.Truth()).To(Equal(seen.End.State))
	})
})
