// Package campaign carries out a plan: it runs runs side by side, repeats and
// shrinks their failures, and sums them up in a report.
package campaign

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/redact"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/plan/edits"
	"github.com/reconverge/reconverge/internal/run"
	"github.com/reconverge/reconverge/internal/subject"
)

// Options says how to carry out a plan. Launcher and Pool are required.
type Options struct {
	Launcher subject.Launcher
	Pool     *cluster.Pool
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

type campaign struct {
	Options
	began  time.Time
	gate   *gate
	budget *budget
	live   *liveClusters
	// standIns has live runs by the digest of the baseline that they stand in for.
	standIns sync.Map
	// trialTurns bounds the trials of edits at one time, or a search would keep the plan waiting.
	trialTurns chan struct{}
	// hasBegun is done once the first execution has its server.
	hasBegun sync.Once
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
	// background counts baselines, repeats and investigations.
	background sync.WaitGroup
	// exploration is set when failures are to be shrunk.
	exploration *plan.Exploration
	// shrinker returns the simplest run that still fails. It is nil where failures are to be left as they were written.
	shrinker func(run plan.Run, fails func(candidate plan.Run) bool) plan.Run

	mu        sync.Mutex
	planned   []*entry
	positions int
	// digest covers the runs that every shard plans alike.
	digest    hash.Hash
	scenarios map[string]*knowledge
	baselines map[string]*baseline
	// sightings are by ID. grouped follows from them, and is nil until it has been worked out.
	sightings      map[string]*sighting
	grouped        []group
	followUps      []*followUp
	unplanned      []example
	missingObjects []missingObject
	// reference is what an exploration's reference run reached.
	reference   *result.Reference
	wrongSetUps int
	symptoms    map[string]bool
	// explained has the failures of a run that waited out its deadline, by the symptom that it showed meanwhile.
	explained map[string][]*judge.Failure
	repeating int
	warnings  []string
	untested  untested
	edited    []result.Edited
	// dueFields are those that the samples set, and that have to be edited in the first round.
	dueFields map[*edits.Field]string
	// uncompared has the places that runs with no fault have left out, each with its rule.
	uncompared map[state.Place]string
	// pace is the time that the runs took which waited for nothing.
	pace pace
	// stoppedAtReference says that the manifests fail in their given order.
	stoppedAtReference bool
	// unswept are the runs whose faults were never planned.
	unswept []string
	// yields says, by family, what the runs that faults are derived from have given.
	yields     map[string]yield
	progressMu sync.Mutex
	// following is held by the run that is followed.
	following sync.Mutex
}

// omission is why a planned run has no verdict.
type omission int

const (
	endedEarly omission = iota + 1
	outOfBudget
	onlyListed
	// impossible is that of a run that no budget would make.
	impossible
)

// entry is a planned run, folded, and what came of it.
type entry struct {
	plan.Run
	outcome result.Run
	// omission is zero once the run has been judged.
	omission omission
	checks   []result.Check
	// fields are those that it edits.
	fields []*edits.Field
	// setAside counts by rule. completed says that all its steps were taken, and failed that it showed a failure or a note.
	setAside          map[string]int
	completed, failed bool
	// isBase says that faults are to be planned from it, which takes a cold run.
	isBase bool
	// screened, if set, is given its verdict if that is a live one.
	screened func(verdict)
	// place orders the report, since the runs are planned in no fixed order.
	place int
}

// carryOut runs body, waits for all that it set going, and reports. The report is partial if there is an error.
func carryOut(parent context.Context, mode string, options Options, body func(context.Context, *campaign)) (*result.Report, error) {
	ctx, abort := context.WithCancelCause(parent)
	defer abort(nil)
	options.Jobs = cmp.Or(options.Jobs, DefaultJobs())
	c := &campaign{
		Options: options, began: time.Now(), gate: newGate(options.Jobs, 2*runtime.GOMAXPROCS(0)), abort: abort, parent: parent, digest: sha256.New(),
		scenarios: map[string]*knowledge{}, baselines: map[string]*baseline{}, symptoms: map[string]bool{}, yields: map[string]yield{},
		trialTurns: make(chan struct{}, runtime.GOMAXPROCS(0)), sightings: map[string]*sighting{}, explained: map[string][]*judge.Failure{},
		dueFields: map[*edits.Field]string{}, uncompared: map[state.Place]string{},
	}
	c.budget, c.secrets = newBudget(c.began, c.Budget), newSecrets(options)
	c.live = &liveClusters{pool: c.Pool, width: c.gate.width}
	c.Progress = c.secrets.progress(options.Progress)
	c.checkSettings()
	c.chooseClock()
	c.phase("starting an API server")
	body(ctx, c)
	c.phase("examining failures")
	c.decideMissingObjects(ctx)
	c.background.Wait()
	c.live.close()
	report := c.secrets.report(c.report(mode, ctx.Err() != nil))
	if parent.Err() != nil || errors.Is(context.Cause(ctx), errHeld) {
		return report, nil
	}
	return report, c.secrets.Error(context.Cause(ctx))
}

// admit adds to the plan those of the runs that belong to this shard.
func (c *campaign) admit(runs []plan.Run) []*entry {
	c.mu.Lock()
	var entries []*entry
	for _, run := range runs {
		// Only sees the runs of all shards, or it could not tell a mistyped pattern from another shard's.
		if (c.wants(run) || c.isReference(run)) && run.InShard(c.Shard, c.positions) {
			entries = append(entries, &entry{
				Run: run.Folded(), omission: endedEarly,
				outcome: result.Run{Outcome: result.Skipped, Message: "the invocation ended early"},
			})
		}
		if !run.Derived {
			c.positions++
			fmt.Fprintln(c.digest, run.ID, plan.DescribeSpec(run.Spec))
		}
	}
	c.planned = append(c.planned, entries...)
	c.mu.Unlock()
	c.progress(func(p result.Progress) { p.Planned(len(entries)) })
	return entries
}

func (c *campaign) wants(run plan.Run) bool { return c.Only == nil || c.Only(run) }

// work examines an entry, if there is still time.
func (c *campaign) work(ctx context.Context, e *entry) {
	switch {
	case ctx.Err() != nil:
	case c.budget.isSpent() && !c.isReference(e.Run):
		c.leaveOut(e, outOfBudget, errOverBudget.Error())
	case c.Manual != nil && c.wants(e.Run):
		c.makeByHand(ctx, e)
	case c.Lists, c.Manual != nil:
		c.list(ctx, e)
	default:
		c.makePlanned(ctx, e)
	}
}

// list makes no run but the reference, whose patience the rest of the plan depends on.
func (c *campaign) list(ctx context.Context, e *entry) {
	if c.isReference(e.Run) {
		_, _ = c.makeOnce(ctx, e.Run, request{Options: run.Options{Pace: run.Patient}}) // Its baseline has the same error.
	}
	c.leaveOut(e, onlyListed, "it was only listed")
}

// hasEnded reports whether no more runs are to be started.
func (c *campaign) hasEnded(ctx context.Context) bool { return ctx.Err() != nil || c.budget.isSpent() }

func (c *campaign) leaveOut(e *entry, why omission, message string) {
	e.omission = why
	c.finish(e, result.Skipped, message)
}

func (c *campaign) finish(e *entry, outcome result.Outcome, message string) {
	if outcome != result.Skipped {
		e.omission = 0
	}
	e.outcome.Outcome, e.outcome.Message = outcome, message
	c.progress(func(p result.Progress) { p.Finished(e.described()) })
}

func (c *campaign) warn(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !slices.Contains(c.warnings, text) {
		c.warnings = append(c.warnings, text)
	}
}

func (c *campaign) phase(text string) { c.progress(func(p result.Progress) { p.Phase(text) }) }

func (c *campaign) progress(news func(result.Progress)) {
	if c.Progress != nil {
		c.progressMu.Lock()
		defer c.progressMu.Unlock()
		news(c.Progress)
	}
}
