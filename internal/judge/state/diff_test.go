package state_test

import (
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

func cluster(texts ...string) state.State {
	var objects []*unstructured.Unstructured
	for _, text := range texts {
		objects = append(objects, testobj.Parse(text))
	}
	began := time.Date(2026, 1, 1, 10, 0, 0, 0, time.UTC).Add(time.Duration(runs.Add(1)))
	return state.Of(objects, state.Origin{
		InputTimes: []string{"2031-01-01T00:00:00Z"}, Began: began, Now: began.Add(10 * time.Second), FirstRevision: 100, LastRevision: 200,
	})
}

var runs atomic.Int64

const (
	uid1 = "11111111-1111-4111-8111-111111111111"
	uid2 = "22222222-2222-4222-8222-222222222222"
)

func nothing(state.Difference) bool { return false }

func thing(metadata, rest string) string {
	return fmt.Sprintf("{kind: Thing, metadata: {name: a, %s}, %s}", metadata, rest)
}

func places(differences []state.Difference) (all []string) {
	for _, d := range differences {
		all = append(all, d.Alias.Name+" "+d.Field)
	}
	return all
}

var _ = Describe("Comparing states", func() {
	DescribeTable("sees no difference in", func(a, b string) {
		Expect(state.Noise{}.Diff(cluster(a), cluster(b))).To(BeEmpty())
	},
		Entry("the server's own metadata", thing(`uid: u1, resourceVersion: "1"`, ""), thing(`uid: u2, resourceVersion: "2"`, "")),
		Entry("clock readings", thing("", `status: {at: "2026-01-01T10:00:00Z", unix: 1767261600}`), thing("", `status: {at: "2026-01-01T10:00:07Z", unix: 1767261607}`)),
		Entry("the order of conditions", thing("", `status: {conditions: [{type: A}, {type: B}]}`), thing("", `status: {conditions: [{type: B}, {type: A}]}`)),
		Entry("a condition's message", thing("", `status: {conditions: [{type: A, message: x}]}`), thing("", `status: {conditions: [{type: A, message: z}]}`)),
		Entry("generations that are both observed", thing("generation: 1", "status: {observedGeneration: 1}"), thing("generation: 5", "status: {observedGeneration: 5}")),
		Entry("a copy of a live UID", thing("uid: "+uid1, "status: {of: "+uid1+"}"), thing("uid: "+uid2, "status: {of: "+uid2+"}")),
		Entry("a UID in a key", thing("uid: "+uid1+", annotations: {by-"+uid1+": x}", ""), thing("uid: "+uid2+", annotations: {by-"+uid2+": x}", "")),
		Entry("a copy of a resourceVersion", thing("", `status: {secretVersion: "120"}`), thing("", `status: {secretVersion: "170"}`)),
		Entry("a generated name", `{kind: Pod, metadata: {name: p-x1, generateName: p-}}`, `{kind: Pod, metadata: {name: p-z9, generateName: p-}}`),
		Entry("Leases", `{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: a}}`, `{kind: Event, metadata: {name: b}}`),
	)

	DescribeTable("sees", func(a, b, place string) {
		Expect(places(state.Noise{}.Diff(cluster(a), cluster(b)))).To(ConsistOf(place))
	},
		Entry("a condition's status", thing("", `status: {conditions: [{type: A, status: "True"}]}`), thing("", `status: {conditions: [{type: A, status: "False"}]}`), "a status.conditions[A].status"),
		Entry("a stale generation", thing("generation: 2", "status: {observedGeneration: 2}"), thing("generation: 2", "status: {observedGeneration: 1}"), "a status.observedGeneration"),
		Entry("a time that the user wrote", thing("", `status: {until: "2031-01-01T00:00:00Z"}`), thing("", `status: {until: "2030-01-01T00:00:00Z"}`), "a status.until"),
		Entry("a version that is no resourceVersion", thing("", `spec: {version: "1"}`), thing("", `spec: {version: "2"}`), "a spec.version"),
		Entry("a size that looks like a Unix time", thing("", `data: {bytes: "2147483648"}`), thing("", `data: {bytes: "1610612736"}`), "a data.bytes"),
		Entry("a time that lies further ahead", thing("", `spec: {until: "2026-02-01T10:00:00Z"}`), thing("", `spec: {until: "2026-03-01T10:00:00Z"}`), "a spec.until"),
		Entry("an empty value against none", thing("", `data: {k: ""}`), thing("", ""), "a data.k"),
	)

	It("counts objects with one generated name", func() {
		pod := func(name string) string { return `{kind: Pod, metadata: {generateName: p-, name: ` + name + `}}` }
		Expect(places(state.Noise{}.Diff(cluster(pod("p-a")), cluster(pod("p-b"), pod("p-c"))))).To(ConsistOf("p-* "))
	})

	Context("with what two repeats showed to vary", func() {
		run := func(suffix, password string) state.State {
			return cluster(`{kind: Secret, metadata: {name: db-`+suffix+`}, data: {password: `+password+`}}`,
				`{kind: Secret, metadata: {name: db-fixed}}`, thing("", "status: {secret: db-"+suffix+"}"))
		}
		var noise state.Noise
		BeforeEach(func() { noise = state.Noise{}.Learn(run("xa", "p1"), run("xb", "p2"), nothing) })

		It("passes over random names and values", func() {
			Expect(noise.Diff(run("xa", "p1"), run("qq", "p3"))).To(BeEmpty())
		})
		It("still misses an object or a field that is gone", func() {
			Expect(places(noise.Diff(run("xa", "p1"), run("qq", "null")))).To(ConsistOf("db-* data.password"))
			Expect(places(noise.Diff(run("xa", "p1"), cluster()))).To(ConsistOf("db-* ", "db-fixed ", "a "))
		})
		It("holds a random value to stay within one run, unless it ticks", func() {
			changes := noise.Changes(run("xa", "p1"), run("xa", "p2"))
			Expect(places(changes)).To(ConsistOf("db-* data.password"))
			Expect(noise.Ticking(changes[0].Place).Changes(run("xa", "p1"), run("xa", "p2"))).To(BeEmpty())
		})
	})

	It("takes a word that comes back for a race, and not for a random value", func() {
		mode := func(word string) state.State { return cluster(thing("", "data: {mode: "+word+"}")) }
		noise := state.Noise{}.Learn(mode("standard"), mode("degraded"), nothing)
		Expect(noise.Compare(mode("standard"), mode("degraded"))).To(ConsistOf(HaveField("Evidence", state.Race)))
		Expect(noise.Compare(mode("standard"), mode("qzkwpx"))).To(ConsistOf(HaveField("Evidence", state.Random)))
	})

	It("learns a hash in a key", func() {
		keyed := func(hash, value string) state.State {
			return cluster(thing("annotations: {by-"+hash+": "+value+"}", ""))
		}
		noise := state.Noise{}.Learn(keyed("a1b2c3", "x"), keyed("d4e5f6", "x"), nothing)
		Expect(noise.Diff(keyed("a1b2c3", "x"), keyed("778899", "x"))).To(BeEmpty())
		Expect(noise.Diff(keyed("a1b2c3", "x"), keyed("778899", "z"))).To(HaveLen(1))
	})

	It("ignores nothing for labels that nothing has", func() {
		noise := state.Noise{}.Ignoring([]scenario.Ignore{{Object: &scenario.Ref{Labels: map[string]string{"nothing": "has-this"}}}})
		Expect(noise.Diff(cluster(thing("", "")), cluster())).To(HaveLen(1))
	})

	It("sees an object that was created anew within one run", func() {
		Expect(places(state.Noise{}.Changes(cluster(thing("uid: u1", "")), cluster(thing("uid: u2", ""))))).To(ConsistOf("a " + state.UID))
	})

	It("leaves out what the user names, and all below it", func() {
		noise := state.Noise{}.Ignoring([]scenario.Ignore{{Object: &scenario.Ref{Kind: "Thing"}, Field: "status.seen"}})
		Expect(places(noise.Diff(cluster(thing("", "status: {seen: {a: [1]}, seenBy: x}")), cluster(thing("", "status: {seen: {a: [2]}, seenBy: z}"))))).
			To(ConsistOf("a status.seenBy"))
	})

	It("is reflexive and symmetric, and learns away any difference", func() {
		random := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))
		arbitrary := func() state.State {
			var texts []string
			for _, name := range []string{"a", "b", "c"} {
				texts = append(texts, fmt.Sprintf("{kind: Thing, metadata: {name: %s}, spec: {k%d: %d, list: [%d, %d], named: [{name: n%d}]}}",
					name, random.IntN(2), random.IntN(2), random.IntN(3), random.IntN(3), random.IntN(2)))
			}
			return cluster(texts[:1+random.IntN(3)]...)
		}
		for range 200 {
			a, b := arbitrary(), arbitrary()
			Expect(state.Noise{}.Diff(a, a)).To(BeEmpty())
			Expect(places(state.Noise{}.Diff(a, b))).To(Equal(places(state.Noise{}.Diff(b, a))))
			Expect(state.Noise{}.Learn(a, b, nothing).Diff(a, b)).To(BeEmpty())
		}
	})
})
