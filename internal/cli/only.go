package cli

import (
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
func (only patterns) check(hasPrevious bool) error {
	for _, pattern := range only {
		switch {
		case !strings.ContainsAny(pattern, " *") && !slices.Contains(plan.Families, pattern):
			return fmt.Errorf("--only %s is neither the ID of a run nor a family; %s", pattern, spelling.Hint(pattern, plan.Families...))
		case pattern == plan.FamilyUpgrades && !hasPrevious:
			return errors.New("--only upgrades needs --upgrade-from")
		}
	}
	return nil
}

// narrow lets only the runs that match be made. unmatched then names a pattern that has matched none.
func (only patterns) narrow(options *campaign.Options) (unmatched func() error) {
	var matched sync.Map
	if len(only) > 0 {
		options.Alone = !slices.ContainsFunc(only, func(pattern string) bool { return !plan.IsID(pattern) })
		options.Bases = func(run plan.Run) bool { return slices.ContainsFunc(only, run.MayLeadTo) }
		options.Only = func(run plan.Run) (matches bool) {
			for _, pattern := range only {
				if run.Matches(pattern) {
					matches = true
					matched.Store(pattern, nil)
				}
			}
			return matches
		}
	}
	return func() error {
		for _, pattern := range only {
			if _, found := matched.Load(pattern); !found {
				return scenario.Source{}.Errorf("--only %q matches no run; --list prints their IDs", pattern)
			}
		}
		return nil
	}
}

// isWholePlan reports whether every run that might have matched was planned.
func isWholePlan(report *result.Report) bool {
	return report.Shard.Count < 2 && len(report.Findings) == 0 && report.Summary.Inconclusive == 0 && !report.Interrupted && !report.TotalCoverage().Estimated
}
