package campaign

import (
	"maps"
	"runtime"
	"slices"
	"time"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/redact"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/rule"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/run"
	"github.com/reconverge/reconverge/internal/subject"
)

// Options says how to carry out a plan. Launcher is required, and so is Pool or Executor.
type Options struct {
	Launcher subject.Launcher
	Pool     *cluster.Pool
	// Executor makes the runs. Default: on the servers of Pool.
	Executor Executor
	// Jobs is the most runs at one time. Default: [DefaultJobs].
	Jobs int
	Seed int64
	// Within overrides the scenarios' deadline to converge.
	Within time.Duration
	// Horizon overrides the time for which a failure is watched, to tell slow from stuck.
	Horizon time.Duration
	// Clock is that of processes. Default: virtual wherever that works.
	Clock result.Clock
	// Cold gives every run a clean cluster and a fresh controller. Default: most are screened on a live one.
	Cold bool
	// Budget is the deadline of the campaign. Only the reference run and the repeats of a failure outlast it. Default: none.
	Budget time.Duration
	// Soak is how long an exploration goes on after its plan, with sequences of changes and faults. The budget does not cover it.
	Soak time.Duration
	// Sequences are the numbers of those to make in its place.
	Sequences []int
	Shard     result.Shard
	// Only narrows the planned runs. An exploration makes its reference run all the same, and reports it unless it passes. Default: all.
	Only func(plan.Run) bool
	// Bases narrows the runs that an exploration derives faults from. Each is made for its trace, whatever Only says. Default: all.
	Bases func(plan.Run) bool
	// Alone says that the runs are taken out of a whole plan, and so must be planned as they were in it.
	Alone bool
	// Lists plans the runs and makes only what the planning needs. The report has them all as left out.
	Lists bool
	// Schedules is how many orders of watch events an exploration tries, where the controller lets them be chosen.
	Schedules int
	// CachedLookupsFail makes findings, and not notes, of what an exploration sees when a cached lookup fails.
	CachedLookupsFail bool
	// Accept gives, by finding ID, the reason why the finding is accepted.
	Accept map[string]string
	// Secrets are values to mask that no spec shows to be secret, such as a chart's.
	Secrets redact.Values
	// Library lets replay files, which will be under Out, refer to the project's files. Default: they are self-contained.
	Library *scenariofile.Library
	Out     string
	// Experiments carries out the experiment steps. Default: they are refused.
	Experiments run.Experimenter
	// Progress is told what happens. Default: nobody is.
	Progress result.Progress
	// Follow, if set, is told all that happens in each planned run. They then go one at a time.
	Follow result.Follower
	// Hold, if set, is given the first failure with its run alive, until it closes the channel. That ends the campaign.
	Hold func(Held) <-chan struct{}
	// Manual, if set, takes the launcher's place in one run, and no other is judged.
	Manual *Manual
	// Judged, if set, is given what the verdict on each planned run rests on, with no secret masked. It is called concurrently.
	Judged func(id string, judged judge.Case)
	// Keep, if set, stores the evidence of each planned run, and says where.
	Keep func(id string, evidence result.Evidence) (folder string, err error)
}

// DefaultJobs is more than the CPUs can keep busy, because a run that waits for its deadline needs none.
func DefaultJobs() int { return min(4*runtime.GOMAXPROCS(0), 16) }

// checkSettings warns of the accepted findings that can match nothing.
func (c *campaign) checkSettings() {
	for _, id := range slices.Sorted(maps.Keys(c.Accept)) {
		if !judge.IsID(id) {
			c.warn(id + " is accepted, but no finding has an ID of that form. " +
				"Accept the finding again, under the ID that the report now prints, and remove that entry.")
		}
	}
}

// checkRules warns of the rules that a spec switches, and that no longer exist.
func (c *campaign) checkRules(spec scenario.Spec) {
	for _, name := range slices.Sorted(maps.Keys(spec.Compare.Rules)) {
		if instead, isRetired := rule.Retired[name]; isRetired {
			c.warn("The rule " + name + " no longer exists, so its entry under rules does nothing: " + instead + ".")
		}
	}
}
