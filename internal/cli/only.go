package cli

import (
	"context"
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

// explore makes only the runs that match. It does not pass if a pattern has matched none.
func (only patterns) explore(ctx context.Context, exploration *plan.Exploration, options campaign.Options) (*result.Report, error) {
	if len(only) == 0 {
		return campaign.Explore(ctx, exploration, options)
	}
	var matched sync.Map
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
	options.Only(exploration.Reference())
	report, err := campaign.Explore(ctx, exploration, options)
	isWhole := err == nil && options.Shard.Count < 2 && report.ExitStatus() == result.ExitPassed && report.TotalCoverage().Percent() == 100
	for _, pattern := range only {
		if _, found := matched.Load(pattern); !found && isWhole {
			return report, scenario.Source{}.Errorf("--only %q matches no run; report.json has the IDs and families of a whole exploration", pattern)
		}
	}
	return report, err
}
