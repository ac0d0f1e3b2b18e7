package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/spelling"
	"github.com/reconverge/reconverge/internal/plan"
)

// patterns are those of --only.
type patterns []string

// check finds what can match nothing. Every ID has a space, so one word is a family.
func (only patterns) check(hasPrevious, soaks bool) error {
	for _, pattern := range only {
		switch {
		case !strings.ContainsAny(pattern, " *") && !slices.Contains(plan.Families, pattern):
			return fmt.Errorf("--only %s is neither the ID of a run nor a family; %s", pattern, spelling.Hint(pattern, plan.Families...))
		case pattern == plan.FamilyUpgrades && !hasPrevious:
			return errors.New("--only upgrades needs --upgrade-from")
		case pattern == plan.FamilySoak && !soaks:
			return errors.New("--only soak needs --soak, with the time to spend on it")
		}
	}
	return nil
}

// selection remembers what the patterns have matched.
type selection struct {
	patterns
	// elsewhere has the patterns that may match an edit which only another shard plans.
	matched, elsewhere sync.Map
}

// narrow lets only the runs that match be made.
func (only patterns) narrow(options *campaign.Options) *selection {
	s, shard := &selection{patterns: only}, options.Shard
	if len(only) == 0 {
		return s
	}
	for _, pattern := range only {
		if number := plan.SequenceOf(pattern); number > 0 {
			options.Sequences = append(options.Sequences, number)
		}
	}
	if options.Soak > 0 && len(options.Sequences) == 0 {
		// The patterns narrow the plan, and the soak is asked for beside that.
		only = append(slices.Clip(only), plan.FamilySoak)
	}
	options.Alone = !slices.ContainsFunc(only, func(pattern string) bool { return !plan.IsID(pattern) })
	options.Bases = func(run plan.Run) bool { return slices.ContainsFunc(only, run.MayLeadTo) }
	options.Only = func(run plan.Run) (wanted bool) {
		for _, pattern := range only {
			if run.Matches(pattern) {
				wanted = true
				s.matched.Store(pattern, nil)
			} else if run.StandsFor(pattern) {
				if wanted = true; !run.InShard(shard, 0) {
					s.elsewhere.Store(pattern, nil)
				}
			}
		}
		return wanted
	}
	return s
}

// review enters in a report the patterns that have matched nothing. It is an error if no other shard can do better.
func (s *selection) review(report *result.Report) (err error) {
	if !isWholePlan(report) {
		return nil
	}
	for _, pattern := range s.patterns {
		if _, found := s.matched.Load(pattern); found {
			continue
		}
		report.Unmatched = append(report.Unmatched, pattern)
		if pattern == plan.FamilyTime && report.Clock == result.RealClock {
			return scenario.Source{}.Errorf("--only %s needs the virtual clock, and there is none: %s", pattern, cmp.Or(report.WhyRealClock, "the real one is asked for"))
		}
		if _, possible := s.elsewhere.Load(pattern); !possible {
			err = cmp.Or(err, matchesNoRun(pattern))
		}
	}
	return err
}

func matchesNoRun(pattern string) error {
	return scenario.Source{}.Errorf("--only %q matches no run; --list prints their IDs", pattern)
}

// isWholePlan reports whether every run that might have matched was planned.
func isWholePlan(report *result.Report) bool {
	return len(report.Findings) == 0 && report.Summary.Inconclusive == 0 && !report.Interrupted &&
		!report.TotalCoverage().Estimated
}
