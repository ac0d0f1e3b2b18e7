package campaign

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/plan/edits"
)

const (
	// editsPlace puts the edits last in the report.
	editsPlace  = 1 << 20
	editsInTime = 3
)

// lab plans the runs that the search for the faulty edits of one sample comes up with. It implements [edits.Lab].
type lab struct {
	*trials
	place int
	// planned are the runs so far, and times counts them by their description.
	planned []plan.Run
	times   map[string]int
	// making counts those that are yet to end, and screened has by ID the verdicts that were made live.
	making   sync.WaitGroup
	screened sync.Map
}

// searchEdits starts a search for each sample that belongs to this shard.
func (c *campaign) searchEdits(ctx context.Context, reference plan.Base) {
	for i, editor := range c.exploration.Editors(reference.Seen) {
		if whole := editor.Settled(); c.wants(whole) && whole.InShard(c.Shard, 0) {
			l := &lab{trials: &trials{c: c, ctx: ctx, editor: editor}, place: editsPlace + i, times: map[string]int{}}
			c.scheduler.tasks.Go(l.search)
		}
	}
}

func (l *lab) search() {
	var outcome edits.Outcome
	var known []*edits.Field
	if l.begin() {
		known = l.knownFaulty()
		outcome = edits.Search(l.editor.Sample, l, known)
	}
	isCutShort := !outcome.Complete && l.HasEnded()
	l.noteIdle(outcome)
	l.planFaults()
	if isCutShort {
		l.c.missedEdits(len(l.planned))
	} else if len(outcome.Edited) == 0 {
		l.c.warn(fmt.Sprintf("No field of %s was edited, because no run with another value worked.", l.key()))
	}
	trials, took := l.cost.total()
	l.c.mu.Lock()
	defer l.c.mu.Unlock()
	for _, f := range l.editor.Fields {
		isOpen := isCutShort && !slices.Contains(outcome.Refused, f) && !slices.Contains(outcome.Unfit, f)
		if f.IsSet() && !slices.Contains(known, f) && (isOpen || slices.Contains(outcome.Edited, f)) {
			l.c.dueFields[f] = fmt.Sprintf("%s of %s", f.Path, l.key())
		}
	}
	l.c.edited = append(l.c.edited, result.Edited{
		Object: l.key().Path(), Fields: len(l.editor.Fields) + len(l.editor.Valueless), Edited: len(outcome.Edited),
		Valueless: l.editor.Valueless, Refused: edits.Names(outcome.Refused), Unfit: edits.Names(outcome.Unfit),
		Trials: trials, TrialSeconds: took.Seconds(),
	})
}

// knownFaulty returns the fields that the user's own updates show a bug in, so that it is not found again in another guise.
func (l *lab) knownFaulty() (fields []*edits.Field) {
	for _, update := range l.editor.Updates() {
		if l.c.Alone || l.c.wants(update) {
			if trial := l.try(update, false); trial.Failed {
				fields = append(fields, l.editor.Suspects(update.Spec.Steps[0].Apply[0].Object, trial.Clues)...)
			}
		}
	}
	return fields
}

func (l *lab) Plan(c edits.Change) {
	planned := l.editor.Run(c)
	if l.times[planned.ID]++; l.times[planned.ID] > 1 {
		planned.ID = fmt.Sprintf("%s (%d)", planned.ID, l.times[planned.ID])
		planned.Order = planned.ID
	}
	l.planned = append(l.planned, planned)
	for _, e := range l.c.admit(l.place, planned) {
		if fresh := planned.BaselineSpec(); l.c.sharedWith(planned.Scenario, planned.Spec) != nil && isUsable(l.fresh(fresh)) {
			l.c.standIns.Store(plan.Digest(fresh), l.fresh(fresh))
		}
		if tried, passed := l.passed.Load(plan.Digest(planned.Spec)); passed {
			l.passed.Store(plan.Digest(planned.Spec), (*judge.Observation)(nil))
			e.tried = tried.(*judge.Observation)
		}
		e.fields = c.Fields
		l.making.Add(1)
		l.c.scheduler.add(planned, func() {
			defer l.making.Done()
			if live := l.c.work(l.ctx, e); live != nil {
				l.screened.Store(planned.ID, *live)
			}
		})
	}
}

// baseOf is the campaign's, unless the run has been made live. That then stands in for the baseline of its faults.
func (l *lab) baseOf(planned plan.Run) (b base) {
	if v, isScreened := l.screened.Load(planned.ID); !isScreened {
		l.c.scheduler.try(func() { b = l.c.baseOf(l.ctx, planned) })
	} else if b = baseFrom(planned, v.(verdict)); b.seen != nil {
		l.c.standIns.Store(plan.Digest(plan.Plain(b.Spec)), b.seen)
	}
	return b
}

// noteIdle files the note on the fields that have no effect.
func (l *lab) noteIdle(outcome edits.Outcome) {
	note := judge.NoEffect(l.key(), edits.Names(outcome.Idle), l.editor.Settled().Spec.Compare)
	if note == nil {
		return
	}
	if seen := l.freshCold(l.editor.Fresh(outcome.IdleIn.After())); seen != nil {
		l.c.findings.note(nil, verdict{run: plan.Run{Scenario: plan.ExploreName, Spec: l.editor.Fresh(outcome.IdleIn.After())}, seen: seen}, []*judge.Failure{note})
	}
}

// planFaults puts faults and upgrades on the first edit that passed, and faults on later ones where they lead to other writes.
// It lets days pass after the first few that bring a recorded time forward, since the timer has to follow.
func (l *lab) planFaults() {
	l.making.Wait()
	var sweeper plan.Sweeper
	var timed int
	passed := slices.DeleteFunc(slices.Clone(l.planned), func(planned plan.Run) bool {
		_, found := l.passed.Load(plan.Digest(planned.Spec))
		return !found || len(planned.Spec.Steps) > 1 || !l.c.isBase(planned)
	})
	for i, planned := range passed {
		if l.HasEnded() {
			return
		}
		if b := l.baseOf(planned); b.seen != nil {
			recorded := l.c.recorded(b)
			if l.c.enqueue(l.ctx, l.place, l.editor.Faults(&sweeper, recorded)...); i == 0 {
				l.c.enqueue(l.ctx, l.place, l.c.exploration.UpgradesAround(recorded)...)
			}
			if timed < editsInTime && l.c.isVirtual() && b.seen.BringsTimeForward() {
				timed++
				l.c.enqueue(l.ctx, l.place, l.c.exploration.ThenTimePasses(planned))
			}
		}
	}
}
