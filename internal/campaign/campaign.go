// Package campaign carries out a plan, in phases: it calibrates, screens each run, confirms and shrinks what fails, and reports.
// One scheduler decides what comes next, and one [Executor] makes the runs.
package campaign

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"hash"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/plan/edits"
)

type campaign struct {
	Options
	began     time.Time
	pace      *pace
	budget    *budget
	capacity  *capacity
	scheduler *scheduler
	findings  *findings
	// secrets masks all that leaves the campaign.
	secrets *secrets
	// abort ends the campaign because of bad input or a broken machine.
	abort context.CancelCauseFunc
	// parent outlives an abort, as the run that is held must.
	parent context.Context
	held   atomic.Bool
	// whyReal is set once the runs are to be on the real clock, and executions counts those on a virtual one.
	whyReal    atomic.Pointer[string]
	executions atomic.Int64
	// previousLack is the first sign that the previous version does no work.
	previousLack atomic.Pointer[judge.NoEvidence]
	wrongSetUps  atomic.Int64
	// standIns has live runs by the digest of the baseline that they stand in for.
	standIns sync.Map
	// followingUp counts the failures that are being repeated and shrunk.
	followingUp sync.WaitGroup
	// exploration is nil for written scenarios.
	exploration *plan.Exploration
	// shrinker returns the simplest run that still fails. It is nil where failures are to be left as they were written.
	shrinker func(run plan.Run, fails func(candidate plan.Run) bool) plan.Run
	// reporting is held while the progress is told, and following by the run that is followed.
	reporting, following sync.Mutex

	// mu guards the rest.
	mu        sync.Mutex
	scenarios map[string]*knowledge
	baselines map[string]*baseline
	ledger
}

// ledger is what the report is made of, beside the findings.
type ledger struct {
	planned []*entry
	// derived has the IDs of the runs that the harness has thought of, in any shard.
	derived map[string]bool
	// positions counts the runs that every shard plans alike, and digest covers them.
	positions      int
	digest         hash.Hash
	missingObjects []missingObject
	// reference is what an exploration's reference run reached. stoppedAtReference says that it failed.
	reference          *result.Reference
	stoppedAtReference bool
	warnings           []string
	untested           untested
	edited             []result.Edited
	// dueFields are those that the samples set, and that have to be edited in the first round.
	dueFields map[*edits.Field]string
	// uncompared has the places that runs with no fault have left out, each with its rule.
	uncompared map[state.Place]string
	// unswept are the runs whose faults were never planned, and yields says by family what the others have given.
	unswept []string
	yields  map[string]yield
}

func newCampaign(options Options) *campaign {
	return &campaign{
		Options: options, began: time.Now(), pace: &pace{}, findings: newFindings(options.Accept),
		scenarios: map[string]*knowledge{}, baselines: map[string]*baseline{},
		ledger: ledger{
			derived: map[string]bool{}, digest: sha256.New(),
			dueFields: map[*edits.Field]string{}, uncompared: map[state.Place]string{}, yields: map[string]yield{},
		},
	}
}

// carryOut has body plan the runs, waits for them and for what they lead to, and reports. The report is partial if there is an error.
func carryOut(parent context.Context, mode string, options Options, body func(context.Context, *campaign)) (*result.Report, error) {
	ctx, abort := context.WithCancelCause(parent)
	defer abort(nil)
	c := newCampaign(options)
	c.parent, c.abort, c.budget, c.secrets = parent, abort, newBudget(c.began, c.Budget, c.pace), newSecrets(options)
	c.Progress = c.secrets.progress(options.Progress)
	c.capacity = &capacity{jobs: cmp.Or(c.Jobs, DefaultJobs()), began: c.began, pace: c.pace, isVirtual: c.isVirtual}
	if c.Executor == nil {
		c.capacity.jobs = min(c.capacity.jobs, c.Pool.Size())
		c.Executor = newClusters(c.Pool, c.capacity.width, sync.OnceFunc(func() { c.phase("running") }))
	}
	c.scheduler = newScheduler(ctx, c.capacity.width)
	c.checkSettings()
	c.chooseClock()

	c.phase("starting an API server")
	body(ctx, c)
	c.scheduler.wait()
	slices.SortStableFunc(c.planned, func(a, b *entry) int { return a.place - b.place })
	c.phase("examining failures")
	c.decideMissingObjects(ctx)
	c.followingUp.Wait()
	c.Executor.Close()

	report := c.secrets.report(c.report(mode, ctx.Err() != nil))
	if parent.Err() != nil || errors.Is(context.Cause(ctx), errHeld) {
		return report, nil
	}
	return report, c.secrets.Error(context.Cause(ctx))
}

// hasEnded reports whether no more runs are to be started.
func (c *campaign) hasEnded(ctx context.Context) bool { return ctx.Err() != nil || c.budget.isSpent() }

func (c *campaign) locked(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
}

func (c *campaign) warn(text string) {
	c.locked(func() {
		if !slices.Contains(c.warnings, text) {
			c.warnings = append(c.warnings, text)
		}
	})
}

func (c *campaign) phase(text string) { c.progress(func(p result.Progress) { p.Phase(text) }) }

func (c *campaign) progress(news func(result.Progress)) {
	if c.Progress != nil {
		c.reporting.Lock()
		defer c.reporting.Unlock()
		news(c.Progress)
	}
}
