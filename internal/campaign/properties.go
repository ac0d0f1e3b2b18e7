package campaign

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/result"
)

// maxUncompared bounds that list, since a name may be new in every run.
const maxUncompared = 1000

// record keeps what the report needs of a planned run's verdict.
func (c *campaign) record(e *entry, v verdict) {
	e.outcome.Fired, e.outcome.Seconds = v.seen.Fired, v.seen.Took.Seconds()
	e.outcome.Live = v.seen.Live
	e.setAside, e.checks, e.completed = v.SetAside, v.Checks, v.seen.AtStep == 0
	c.keep(e, v.seen)
	if c.Judged != nil {
		c.Judged(e.ID, judge.Case{Spec: v.run.Spec, Seen: v.seen, Goal: v.goal})
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for place, rule := range v.Uncompared {
		if place.Alias.IsCore("Service") && strings.HasPrefix(place.Field, "spec.clusterIP") {
			continue // The server allots it, so there is nothing to test.
		}
		// What only a fault's run ignores has been compared in the run without it.
		if len(c.uncompared) < maxUncompared && (rule != judge.Ignored || !e.Derived || e.Family == "") {
			c.uncompared[place] = rule
		}
	}
}

func (c *campaign) listUncompared() (all []result.Uncompared) {
	for place, rule := range c.uncompared {
		all = append(all, result.Uncompared{Object: place.Alias.Path(), Field: place.Field, Rule: rule})
	}
	slices.SortFunc(all, func(a, b result.Uncompared) int {
		return cmp.Or(cmp.Compare(a.Object, b.Object), cmp.Compare(a.Field, b.Field))
	})
	return all
}

// countProperties counts each run that was made, or that could not be for an error.
func (c *campaign) countProperties(causes []*cause) (tallies []result.Tally) {
	violates := map[*entry]bool{}
	for _, cause := range causes {
		for e := range cause.entries {
			violates[e] = violates[e] || cause.noteReason == ""
		}
	}
	for i, property := range result.Properties {
		tally := result.Tally{Property: property}
		for _, e := range c.planned {
			check := result.Check{Unchecked: result.NotJudged}
			switch {
			case e.checks == nil && e.outcome.Outcome == result.Skipped:
				continue
			case e.checks == nil:
			case e.checks[i].Violated && !violates[e]:
				check.Unchecked = result.Noted
			case e.isJudged() || e.checks[i].Unchecked != "":
				check = e.checks[i]
			}
			tally.Count(check)
		}
		if tally.Held+tally.Violated+tally.NotChecked > 0 {
			tallies = append(tallies, tally)
		}
	}
	return tallies
}
