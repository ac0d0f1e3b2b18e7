package state_test

import (
	"fmt"
	"math/rand/v2"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/testobj"
)

func cluster(texts ...string) state.State {
	var objects []*unstructured.Unstructured
	for _, text := range texts {
		objects = append(objects, testobj.Parse(text))
	}
	return state.Of(objects, state.Origin{InputTimes: []string{"2031-01-01T00:00:00Z"}, FirstRevision: 100, LastRevision: 200})
}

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
		Entry("clock readings", thing("", `status: {at: "2026-01-01T10:00:00Z", unix: 1790000000}`), thing("", `status: {at: "2026-01-01T10:00:07Z", unix: 1790000007}`)),
		Entry("the order of conditions", thing("", `status: {conditions: [{type: A}, {type: B}]}`), thing("", `status: {conditions: [{type: B}, {type: A}]}`)),
		Entry("a condition's message", thing("", `status: {conditions: [{type: A, message: x}]}`), thing("", `status: {conditions: [{type: A, message: z}]}`)),
		Entry("generations that are both observed", thing("generation: 1", "status: {observedGeneration: 1}"), thing("generation: 5", "status: {observedGeneration: 5}")),
		Entry("a copy of a live UID", thing("uid: uid-1", "status: {of: uid-1}"), thing("uid: uid-2", "status: {of: uid-2}")),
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
		BeforeEach(func() { noise = state.Noise{}.Learn(run("xa", "p1"), run("xb", "p2")) })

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

	It("sees an object that was created anew within one run", func() {
		Expect(places(state.Noise{}.Changes(cluster(thing("uid: u1", "")), cluster(thing("uid: u2", ""))))).To(ConsistOf("a " + state.Identity))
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
			Expect(state.Noise{}.Learn(a, b).Diff(a, b)).To(BeEmpty())
		}
	})
})
