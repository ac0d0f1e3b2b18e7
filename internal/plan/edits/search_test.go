package edits_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync/atomic"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/plan/edits"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

// model stands for a controller that never removes its stale fields, and fails on any value of its bad ones.
type model struct {
	stale, bad, invalid []*edits.Field
	// unhashed reach the child only when another field changes with them, and idle never do.
	unhashed, idle          []*edits.Field
	sample                  *edits.Sample
	givesClues, alwaysFails bool
	runs                    atomic.Int64
	planned                 []edits.Change
}

func (m *model) DryRun(use func(func(*unstructured.Unstructured) bool)) {
	use(func(obj *unstructured.Unstructured) bool {
		return !slices.ContainsFunc(m.invalid, func(f *edits.Field) bool { return obj.Object["spec"].(map[string]any)[f.Path[1].(string)] != nil })
	})
}

func (m *model) Create(v edits.Version) edits.Creation {
	if m.runs.Add(1); slices.ContainsFunc(m.bad, func(f *edits.Field) bool { return v[f] != nil }) {
		return edits.Creation{Fitness: edits.Failing}
	}
	return edits.Creation{Fitness: edits.Fit, Texts: func() []string { return nil }}
}

func (m *model) Try(c edits.Change) (trial edits.Trial) {
	m.runs.Add(1)
	if m.alwaysFails {
		return edits.Trial{Failed: true, Clues: []string{"data.stamp"}}
	}
	before, after := c.Before(), c.After()
	if !slices.ContainsFunc(c.Fields, m.isHashed) {
		trial.Failed = slices.ContainsFunc(c.Fields, func(f *edits.Field) bool { return slices.Contains(m.unhashed, f) })
	}
	for _, f := range m.stale {
		if before[f] != nil && after[f] == nil {
			if trial.Failed = true; m.givesClues {
				trial.Clues = append(trial.Clues, "data."+f.Path[1].(string))
			}
		}
	}
	return trial
}

func (m *model) isHashed(f *edits.Field) bool {
	return !slices.Contains(m.unhashed, f) && !slices.Contains(m.idle, f)
}

func (m *model) Walk(versions []edits.Version) (children [][]string) {
	m.runs.Add(1)
	before := edits.Version{}
	for _, v := range versions {
		changed := []string{"the child that has the generation"}
		if slices.ContainsFunc(m.sample.Fields, func(f *edits.Field) bool { return v[f] != nil && before[f] == nil && m.isHashed(f) }) {
			changed = append(changed, "the hashed child")
		}
		children, before = append(children, changed), v
	}
	return children
}

func (m *model) Plan(c edits.Change)         { m.planned = append(m.planned, c) }
func (*model) Alike(_, _ edits.Version) bool { return false }
func (*model) HasEnded() bool                { return false }

func newModel(fields int, seed uint64) *model {
	properties := map[string]any{}
	for i := range fields {
		properties[fmt.Sprintf("f%d", i)] = map[string]any{"type": "string"}
	}
	obj := testobj.Parse(`{kind: App, metadata: {name: a}, spec: {}}`)
	m := &model{sample: edits.New(obj, withSpec(map[string]any{"properties": properties}), edits.Options{Seed: 1})}
	random := rand.New(rand.NewPCG(seed, 0))
	for _, at := range random.Perm(fields)[:random.IntN(8)] {
		list := []*[]*edits.Field{&m.stale, &m.stale, &m.bad, &m.invalid}[random.IntN(4)]
		*list = append(*list, m.sample.Fields[len(m.sample.Fields)-1-at])
	}
	return m
}

var _ = Describe("The search", func() {
	It("gives each faulty field one run of its own, edits all others, and grows with the logarithm of their number", func() {
		for seed := range uint64(24) {
			fields := []int{10, 100, 600}[seed%3]
			m := newModel(fields, seed)
			m.givesClues = seed%2 == 0
			outcome := edits.Search(m.sample, m, nil)
			spent := m.runs.Load()

			var failing, recovered []*edits.Field
			for _, c := range m.planned {
				if m.Try(c).Failed {
					Expect(c.Fields).To(HaveLen(1))
					failing = append(failing, c.Fields[0])
				} else if c.Back && len(c.Fields) == 1 {
					recovered = append(recovered, c.Fields[0])
				}
			}
			Expect(failing).To(ConsistOf(m.stale), "seed %d", seed)
			Expect(recovered).To(ConsistOf(m.bad))
			Expect(outcome.Unfit).To(ConsistOf(m.bad))
			Expect(outcome.Refused).To(ConsistOf(m.invalid))
			Expect(outcome.Edited).To(HaveLen(len(m.sample.Fields) - len(m.bad) - len(m.invalid)))
			Expect(spent).To(BeNumerically("<", 30+5*float64(len(m.stale)+len(m.bad))*math.Log2(float64(fields))), "seed %d", seed)
		}
	})

	It("edits the fields that the sample sets before any other is tried, and then those beside them", func() {
		texts := func(count int) map[string]any {
			properties := map[string]any{}
			for i := range count {
				properties[fmt.Sprintf("f%d", i)] = map[string]any{"type": "string"}
			}
			return properties
		}
		spec := texts(5)
		spec["absent"] = map[string]any{"type": "object", "properties": texts(200)}
		obj := testobj.Parse(`{kind: App, metadata: {name: a}, spec: {f1: a, f3: b}}`)
		m := &model{sample: edits.New(obj, withSpec(map[string]any{"properties": spec}), edits.Options{Seed: 1})}
		outcome := edits.Search(m.sample, m, nil)

		Expect(edits.Names(m.planned[0].Fields)).To(ConsistOf("spec.f1", "spec.f3"))
		Expect(m.planned[0].Leads).To(BeTrue())
		Expect(edits.Names(m.planned[1].Fields)).To(And(ContainElement("spec.f0"), Not(ContainElement(HavePrefix("spec.absent")))))
		Expect(outcome.Edited).To(HaveLen(len(m.sample.Fields)))
	})

	It("does not take apart a block that is an alternative to the sample's", func() {
		block := `{type: object, properties: {a: {type: string}, b: {type: string}, c: {type: string}}}`
		m := &model{sample: sampleOf(`local: `+block+`, remote: `+block+`, extra: `+block, `local: {a: x}`, edits.Options{})}
		m.bad = []*edits.Field{field(m.sample, "spec.remote.a"), field(m.sample, "spec.remote.b"), field(m.sample, "spec.remote.c")}
		outcome := edits.Search(m.sample, m, nil)
		Expect(outcome.Unfit).To(ConsistOf(m.bad))
		Expect(edits.Names(outcome.Edited)).To(ContainElements("spec.extra.a", "spec.extra.c", "spec.local.b"))
		Expect(m.planned).NotTo(ContainElement(HaveField("Fields", ContainElement(BeElementOf(m.bad)))))
	})

	It("finds the fields that only another carries to a child, and gives them one run", func() {
		m := newModel(60, 0)
		m.stale, m.bad, m.invalid, m.unhashed, m.idle = nil, nil, nil, []*edits.Field{m.sample.Fields[7], m.sample.Fields[40]}, m.sample.Fields[20:30]
		edits.Search(m.sample, m, nil)
		failing := slices.DeleteFunc(m.planned, func(c edits.Change) bool { return !m.Try(c).Failed })
		Expect(failing).To(ConsistOf(HaveField("Fields", ConsistOf(m.unhashed))))
	})

	It("blames no field for what any edit leads to", func() {
		m := newModel(100, 0)
		m.bad, m.invalid, m.alwaysFails = nil, nil, true
		edits.Search(m.sample, m, nil)
		Expect(m.runs.Load()).To(BeNumerically("<", 80))
		Expect(m.planned).To(ContainElement(HaveField("Fields", HaveLen(102))))
	})

	It("plans the same runs every time", func() {
		plan := func() (all []any) {
			m := newModel(50, 7)
			edits.Search(m.sample, m, nil)
			for _, c := range m.planned {
				all = append(all, m.sample.Describe(c), m.sample.Build(c.After()))
			}
			return all
		}
		Expect(reflect.DeepEqual(plan(), plan())).To(BeTrue())
	})

	It("goes straight to the fields that the differences point to", func() {
		runs := func(givesClues bool) int64 {
			m := newModel(600, 0)
			m.stale, m.bad, m.invalid, m.givesClues = m.sample.Fields[100:101], nil, nil, givesClues
			edits.Search(m.sample, m, nil)
			return m.runs.Load()
		}
		Expect(runs(true)).To(BeNumerically("<", runs(false)-20))
	})
})

func BenchmarkSearch(b *testing.B) {
	for _, fields := range []int{1000, 10000} {
		b.Run(fmt.Sprint(fields, " fields"), func(b *testing.B) {
			RegisterTestingT(b)
			for b.Loop() {
				m := newModel(fields, 3)
				edits.Search(m.sample, m, nil)
			}
		})
	}
}
