package plan_test

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/plan"
)

var _ = Describe("A soak", func() {
	var (
		e     *plan.Exploration
		bases []plan.Base
	)
	BeforeEach(func() {
		e, bases = explore(configMap("a", "x"), configMap("b", "y")), nil
		seen := &trace.Recording{End: time.Hour}
		for _, name := range []string{"first", "second", "third"} {
			seen.Events = append(seen.Events, trace.Event{Type: trace.Request, Step: 1, Verb: "patch", Code: 200, Object: object.Key{Kind: "Secret", Name: name}})
		}
		for _, run := range e.Changes(&trace.Recording{}) {
			bases = append(bases, plan.Base{Run: run, Seen: seen})
		}
	})
	sequence := func(number int) plan.Run {
		run, _ := e.Soak(bases, nil, true).Sequence(number)
		return run
	}
	faultsOf := func(run plan.Run) []scenario.Step {
		return slices.DeleteFunc(slices.Clone(run.Spec.Steps), func(step scenario.Step) bool { return step.Fault == nil && step.Stop == nil })
	}

	It("has valid sequences that differ, each with several faults, and the same ones in any order", func() {
		distinct := map[string]bool{}
		for number := 1; number <= 200; number++ {
			faulted := sequence(number)
			expectValid(faulted)
			Expect(len(faultsOf(faulted))).To(BeNumerically(">", 1))
			Expect(faulted.Spec.Baseline.Steps).To(HaveEach(WithTransform(scenario.Step.Disturbs, BeFalse())))
			Expect(faulted.Spec.Baseline.Steps).To(ContainElement(HaveField("Wait", Not(BeNil()))))
			Expect(plan.SequenceOf(faulted.ID)).To(Equal(number))
			Expect(sequence(number)).To(Equal(faulted))
			distinct[plan.Digest(faulted.Spec)] = true
		}
		Expect(len(distinct)).To(BeNumerically(">", 190))
	})

	It("knows the sequences with a fault that fails alone, and leaves them as they are", func() {
		failed := new(plan.Sweeper).Sweep(bases[0], scenario.SweepError)[:1]
		known := 0
		for number := 1; number <= 100; number++ {
			run, hasKnownBug := e.Soak(bases, failed, true).Sequence(number)
			if hasKnownBug {
				known++
			}
			Expect(run).To(Equal(sequence(number)))
		}
		Expect(known).To(And(BeNumerically(">", 0), BeNumerically("<", 100)))
	})

	It("shrinks a sequence to the two faults that matter", func() {
		for number := 1; number <= 50; number++ {
			run := sequence(number)
			all := faultsOf(run)
			needed := []scenario.Step{all[0], all[len(all)-1]}
			shrunk := e.Shrink(run, func(candidate plan.Run) bool {
				expectValid(candidate)
				has, _ := ContainElements(needed).Match(faultsOf(candidate))
				return has
			})
			Expect(faultsOf(shrunk)).To(ConsistOf(needed), "sequence %d", number)
		}
	})

	It("needs a change", func() { Expect(e.Soak(nil, nil, true)).To(BeNil()) })
})
