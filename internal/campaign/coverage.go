package campaign

import (
	"cmp"
	"maps"
	"slices"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
)

// yield is how many runs of a family were derived from the bases that were reached, and how many bases were not.
type yield struct{ runs, reached, missed int }

// estimate guesses what the missed bases would have given: as much as the others, and at least a run each.
func (y yield) estimate(shards int) int {
	return max(divideUp(y.missed*y.runs, y.reached), divideUp(y.missed, shards))
}

func divideUp(n, by int) int { return (n + max(by, 1) - 1) / max(by, 1) }

func (c *campaign) reachedBase(derived []*entry, families ...scenario.Sweep) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, family := range families {
		y := c.yields[string(family)]
		y.reached++
		for _, e := range derived {
			if e.Family == string(family) {
				y.runs++
			}
		}
		c.yields[string(family)] = y
	}
}

func (c *campaign) missedBase(base plan.Run, families ...scenario.Sweep) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(families) > 0 && c.budget.isSpent() {
		c.unswept = append(c.unswept, base.ID)
	}
	for _, family := range families {
		y := c.yields[string(family)]
		y.missed++
		c.yields[string(family)] = y
	}
}

// missedEdits counts what a search that was cut short has left out, as if it had got half way.
func (c *campaign) missedEdits(planned int) {
	const usualRuns = 10
	c.mu.Lock()
	defer c.mu.Unlock()
	y := c.yields[plan.FamilyEdits]
	c.yields[plan.FamilyEdits] = yield{runs: y.runs + max(planned, usualRuns), reached: y.reached + 1, missed: y.missed + 1}
}

// measureCoverage says how much of each family was judged. A run that cannot be
// carried out counts on neither side, since no budget would make it.
func (c *campaign) measureCoverage(report *result.Report) {
	families := map[string]result.Coverage{}
	for family, y := range c.yields {
		if y.missed > 0 {
			families[family] = result.Coverage{Family: family, Planned: y.estimate(c.Shard.Count), Estimated: true}
		}
	}
	for _, e := range c.planned {
		if e.omission == onlyListed || e.omission == impossible {
			continue
		}
		coverage := families[e.CoverageFamily()]
		coverage.Family = e.CoverageFamily()
		coverage.Planned++
		if e.isJudged() {
			coverage.Done++
		}
		families[coverage.Family] = coverage
	}
	unfaulted := []string{plan.FamilyChanges, plan.FamilyOrders}
	report.Coverage = slices.SortedFunc(maps.Values(families), func(a, b result.Coverage) int {
		return cmp.Or(slices.Index(unfaulted, b.Family)-slices.Index(unfaulted, a.Family), cmp.Compare(a.Family, b.Family))
	})
}
