package plan

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

const (
	// FamilySoak is that of the sequences of several changes and faults.
	FamilySoak = "soak"
	// MaxSequences bounds a soak, whose report lists every run.
	MaxSequences = 20_000

	// maxChanges is per sequence, maxFaults per change, and maxFailures per request.
	maxChanges, maxFaults, maxFailures = 4, 3, 3
	// freeRest lets a controller's own timers finish one change before the next. realRest has to do where time is not free.
	freeRest, realRest = 11 * time.Minute, 10 * time.Second
)

// Soak makes up sequences from changes that pass alone. Each depends only on those, the seed and its number.
type Soak struct {
	exploration *Exploration
	changes     []soakedChange
	// jumps says that time costs nothing.
	jumps bool
	// failed has the points and the IDs of the runs that have shown a bug.
	failed map[string]bool
}

type soakedChange struct {
	Run
	// back are the inputs that it changes, as the reference run has them.
	back   scenario.Objects
	faults []point
}

// Soak returns nil if none of the bases is a change from the reference state.
func (e *Exploration) Soak(bases []Base, failed []Run, jumps bool) *Soak {
	s := &Soak{exploration: e, jumps: jumps, failed: map[string]bool{}}
	for _, base := range bases {
		if base.group == FamilyChanges && e.GivesAll(base.Spec) {
			s.changes = append(s.changes, soakedChange{base.Run, e.changedBy(base.Run), combinable(base)})
		}
	}
	for _, run := range failed {
		s.failed[run.point], s.failed[run.ID] = true, true
	}
	if len(s.changes) == 0 {
		return nil
	}
	return s
}

func (e *Exploration) changedBy(run Run) scenario.Objects {
	if run.change != updated && run.change != valuesChanged && run.change != deleted {
		return nil
	}
	return without(e.inputs, untouched(e.inputs, run.Spec.Steps)...)
}

// combinable leaves out failed lookups, which last until they are healed, and so would keep any other fault from striking.
func combinable(base Base) (points []point) {
	sweeper := Sweeper{Samples: true}
	for _, family := range append(slices.Clip(SweptFamilies), scenario.SweepRelist) {
		points = append(points, sweeper.points(base, family)...)
	}
	return slices.DeleteFunc(points, func(p point) bool {
		return p.step == 0 || p.step > len(base.Spec.Steps) || p.fault.Type == chaos.Lookup
	})
}

// Sequence returns a few changes in a row, each with faults, and each but the last taken back. It is compared with the same
// steps undisturbed, since a fresh create would lack their history. hasKnownBug says that one of the faults fails alone.
func (s *Soak) Sequence(number int) (run Run, hasKnownBug bool) {
	random := rand.New(rand.NewPCG(uint64(s.exploration.seed), uint64(number)))
	rest := func(span time.Duration) scenario.Step {
		if !s.jumps {
			span = realRest
		}
		return scenario.Step{Wait: &metav1.Duration{Duration: span}}
	}
	var steps []scenario.Step
	ignore := slices.Clone(s.exploration.spec.Compare.Ignore)
	count := 2 + random.IntN(maxChanges-1)
	// One jump at most is long, or a run and its baseline would drift too far apart.
	longAfter := random.IntN(count)
	for i := range count {
		c := s.changes[random.IntN(len(s.changes))]
		disturbed, isKnown := s.disturb(c, random)
		steps, hasKnownBug = append(steps, disturbed...), hasKnownBug || isKnown
		ignore = append(ignore, c.Spec.Compare.Ignore[len(s.exploration.spec.Compare.Ignore):]...)
		if i == count-1 {
			break
		}
		if c.back != nil {
			steps = append(steps, rest(freeRest), apply(c.back...))
		}
		if i == longAfter {
			steps = append(steps, rest([]time.Duration{time.Hour, 12 * time.Hour}[random.IntN(2)]))
		} else {
			steps = append(steps, rest(freeRest))
		}
	}
	run = s.exploration.run(fmt.Sprint(FamilySoak, " ", number), s.exploration.all(), steps...)
	run.Family, run.Spec.Compare.Ignore = FamilySoak, ignore
	return run, hasKnownBug
}

// disturb returns the steps of a change with faults, and whether one of those is known to fail.
func (s *Soak) disturb(c soakedChange, random *rand.Rand) (steps []scenario.Step, isKnown bool) {
	const oneIn = 6
	// A finalizer would keep an object from being created again while the controller is down.
	if steps = c.Spec.Steps; random.IntN(oneIn) == 0 && c.change != createdAgain || len(c.faults) == 0 {
		steps, isKnown = WhileDown(steps, 0, len(steps)), s.failed[c.ID+"/"+whileDown]
	}
	var faults []scenario.Step
	for _, p := range draw(c.faults, 1+random.IntN(maxFaults), random) {
		if times := 1 + random.IntN(maxFailures); p.fault.Type == chaos.Error && times > 1 {
			p.fault.Match.Times = max(p.fault.Match.Times, times)
		}
		p.fault.Optional = true
		faults = append(faults, scenario.Step{Fault: &p.fault})
		isKnown = isKnown || s.failed[p.identity] || p.fault.Type == chaos.Relist && s.failed[c.ID+"/"+whileWatchIsDown]
	}
	if len(faults) > 0 {
		steps = slices.Concat(faults, steps, []scenario.Step{{Heal: &scenario.Heal{}}})
	}
	return steps, isKnown
}

// draw picks up to n points. Errors get half the chances, however many others there are, and a watch is struck only once.
func draw(points []point, n int, random *rand.Rand) (drawn []point) {
	for ; n > 0 && len(points) > 0; n-- {
		among := slices.DeleteFunc(slices.Clone(points), func(p point) bool { return p.fault.Type != chaos.Error })
		if random.IntN(2) == 0 || len(among) == 0 {
			among = points
		}
		chosen := among[random.IntN(len(among))]
		drawn = append(drawn, chosen)
		points = slices.DeleteFunc(slices.Clone(points), func(p point) bool {
			return p.fault == chosen.fault || !p.fault.Type.OnRequest() && p.target() == chosen.target()
		})
	}
	return drawn
}

// SequenceOf returns the number of the sequence whose run has an ID, or 0.
func SequenceOf(id string) int {
	text, isSoak := strings.CutPrefix(id, FamilySoak+" ")
	if number, _ := strconv.Atoi(text); isSoak && number > 0 {
		return number
	}
	return 0
}
