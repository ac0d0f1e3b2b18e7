package matrix_test

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/fixtures/operator"
	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/plan"
)

// testCase is a mix of habits with up to two defects. Its seed and number decide all of it.
type testCase struct {
	seed, number int
	habits       []operator.Row
	defects      []operator.Defect
}

// newCase gives, of every four cases, two with one defect, one with two, and one with none.
func newCase(seed, number int) testCase {
	c := testCase{seed: seed, number: number}
	random := rand.New(rand.NewPCG(uint64(seed), uint64(number)))
	// The first defect goes by turns, so that a few dozen cases have them all.
	turns := rand.New(rand.NewPCG(uint64(seed), 0)).Perm(len(operator.Defects))
	if number%4 != 0 {
		c.defects = append(c.defects, operator.Defects[turns[(number-number/4)%len(turns)]])
	}
	if number%4 == 3 {
		partners := slices.DeleteFunc(slices.Clone(operator.Defects), func(d operator.Defect) bool { return !bothShow(c.defects[0], d) })
		if len(partners) > 0 {
			c.defects = append(c.defects, partners[random.IntN(len(partners))])
		}
	}
	share := []float64{0.15, 0.3, 0.6}[random.IntN(3)]
	for _, habit := range operator.Habits {
		conflicts := slices.ContainsFunc(c.defects, func(d operator.Defect) bool { return operator.Conflict(habit, d.Row) != "" })
		if random.Float64() < share && !conflicts {
			c.habits = append(c.habits, habit)
		}
	}
	return c
}

// bothShow reports whether one exploration can show both defects. Faults are added only to steps that pass without them.
func bothShow(a, b operator.Defect) bool {
	hides := a.Run.Order == b.Run.Order && (a.Run.Fault == "") != (b.Run.Fault == "") || a.SpoilsTime && b.SpoilsTime
	return a.Name != b.Name && !hides && !a.Pervasive && !b.Pervasive && operator.Conflict(a.Row, b.Row) == ""
}

func (c testCase) String() string {
	defects := c.invocation().defects
	if defects == "" {
		defects = "no defect"
	}
	return fmt.Sprintf("case %d of seed %d: %s", c.number, c.seed, defects)
}

// invocation makes the runs that show the defects, and a sample of the others.
func (c testCase) invocation() (i invocation) {
	var habits, defects []string
	for _, habit := range c.habits {
		habits = append(habits, habit.Name)
	}
	for _, defect := range c.defects {
		defects, i.runs = append(defects, defect.Name), append(i.runs, defect.Run)
	}
	i.habits, i.defects = strings.Join(habits, ","), strings.Join(defects, ",")
	i.adjust = func(options *campaign.Options) {
		only, bases := options.Only, options.Bases
		options.Only = func(run plan.Run) bool { return only(run) || c.samples(run) || c.strikes(run) }
		options.Bases = func(run plan.Run) bool { return bases(run) || c.samples(run) }
		setDeadline(options, c.defects...)
	}
	return i
}

// setDeadline leaves it to the harness, unless a defect is only slow.
func setDeadline(options *campaign.Options, defects ...operator.Defect) {
	if options.Horizon = 0; !slices.ContainsFunc(defects, func(d operator.Defect) bool { return result.Class(d.Class) == result.Slow }) {
		options.Within = 0
	}
}

// strikes reports whether a run has the fault that shows a defect. Each point is struck in only one order, which may be a sampled one,
// and there the request may be made at the start.
func (c testCase) strikes(run plan.Run) bool {
	return slices.ContainsFunc(c.defects, func(d operator.Defect) bool {
		return d.Run.Fault != "" && isFault(d.Run.Fault+"( at a restart)?", run.Fault)
	})
}

// samples picks about one run, and a fault or two in it. A case with no failure to examine can afford more.
func (c testCase) samples(run plan.Run) bool {
	oneIn := uint64(40)
	if len(c.defects) == 0 {
		oneIn = 20
	}
	// Every habit has to outlast the days.
	if len(c.defects) == 0 && run.CoverageFamily() == plan.FamilyTime && run.Fault == "" && strings.HasPrefix(run.ID, "time passes") {
		return true
	}
	if run.Fault != "" {
		oneIn /= 2
	}
	// An invented change would show a defect once more, by another trigger.
	invented := []string{plan.FamilyEdits, plan.FamilyRivals, plan.FamilyNeighbours, plan.FamilyBadDays}
	if len(c.defects) > 0 && slices.Contains(invented, run.CoverageFamily()) {
		return false
	}
	sum := sha256.Sum256(fmt.Appendln(nil, c.seed, c.number, run.ID))
	return binary.BigEndian.Uint64(sum[:])%oneIn == 0
}

var _ = Describe("The cases", Label("sample"), func() {
	It("are mixes that the operator takes, and have every habit and every defect", func() {
		used := map[string]bool{}
		for number := 1; number <= 68; number++ {
			i := newCase(1, number).invocation()
			habits, defects := strings.FieldsFunc(i.habits, isComma), strings.FieldsFunc(i.defects, isComma)
			Expect(operator.New(habits, defects)).Error().NotTo(HaveOccurred())
			for _, name := range slices.Concat(habits, defects) {
				used[name] = true
			}
		}
		Expect(used).To(HaveLen(len(operator.Habits) + len(operator.Defects)))
	})
})

func isComma(r rune) bool { return r == ',' }
