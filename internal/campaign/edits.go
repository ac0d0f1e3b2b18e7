package campaign

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/plan/edits"
	"github.com/reconverge/reconverge/internal/run"
)

// editsPlace puts the edits last in the report.
const editsPlace = 1 << 20

// lab makes the runs that the search for faulty edits of one sample asks for. It implements [edits.Lab].
type lab struct {
	*scheduler
	ctx    context.Context
	editor *plan.Editor
	place  int
	// usual is the fresh create of the sample as it is.
	usual *judge.Observation
	// planned are the runs so far, and times counts them by their description.
	planned []plan.Run
	times   map[string]int
	// passed are those of many fields that have passed in a hurry, by their digest.
	passed sync.Map
}

// searchEdits starts a search for each sample that belongs to this shard.
func (s *scheduler) searchEdits(ctx context.Context, reference plan.Base) {
	for i, editor := range s.c.exploration.Editors(reference.Seen) {
		if whole := editor.Settled(); whole.InShard(s.c.Shard, 0) && (s.c.Only == nil || s.c.Only(whole)) {
			l := &lab{scheduler: s, ctx: ctx, editor: editor, place: editsPlace + i, times: map[string]int{}}
			// It waits for its turn among the families, and then for its own runs, which need jobs of their own.
			s.add(whole, func() { s.beside(l.search) })
		}
	}
}

func (l *lab) search() {
	var outcome edits.Outcome
	if l.usual = l.create(nil, once); isUsable(l.usual) {
		outcome = edits.Search(l.editor.Sample, l, l.knownFaulty())
	}
	l.noteIdle(outcome)
	l.strike()
	if !outcome.Complete && l.HasEnded() {
		l.c.missedEdits(len(l.planned))
	}
	l.c.mu.Lock()
	defer l.c.mu.Unlock()
	l.c.edited = append(l.c.edited, result.Edited{
		Object: l.key().Path(), Fields: len(l.editor.Fields) + len(l.editor.Valueless), Edited: len(outcome.Edited),
		Valueless: l.editor.Valueless, Refused: edits.Names(outcome.Refused), Unfit: edits.Names(outcome.Unfit),
	})
}

// key is the sample's in the cluster.
func (l *lab) key() object.Key {
	key := object.KeyOf(l.editor.Object)
	placed := key
	if placed.Namespace = "default"; key.Namespace == "" && l.usual != nil && l.usual.Truth().Objects[placed] != nil {
		return placed
	}
	return key
}

// knownFaulty returns the fields that the user's own updates show a bug in, so that it is not found again in another guise.
func (l *lab) knownFaulty() (fields []*edits.Field) {
	for _, update := range l.editor.Updates() {
		if l.c.Only == nil || l.c.Only(update) {
			if trial := l.try(update); trial.Failed {
				fields = append(fields, l.editor.Suspects(update.Spec.Steps[0].Apply[0].Object, trial.Clues)...)
			}
		}
	}
	return fields
}

func (l *lab) HasEnded() bool { return l.c.hasEnded(l.ctx) }

func (l *lab) DryRun(use func(accepts func(*unstructured.Unstructured) bool)) {
	if settled := l.editor.Settled(); !l.HasEnded() {
		_, _ = l.c.execute(l.ctx, settled.Scenario, plan.Plain(settled.Spec), request{Options: run.Options{DryRuns: use}}) // With no answers, nothing is edited.
	}
}

// create returns nil if the run could not be made.
func (l *lab) create(v edits.Version, wanted depth) *judge.Observation {
	if l.HasEnded() {
		return nil
	}
	seen, _ := l.c.baselineRun(l.ctx, plan.ExploreName, l.editor.Fresh(v), wanted)
	return seen
}

func (l *lab) Create(v edits.Version) (created edits.Creation) {
	seen := l.create(v, once)
	if seen == nil {
		return created
	}
	switch c := judge.CompareCreations(l.editor.Settled().Spec, seen, l.usual); {
	case c.Breaks:
		created.Fitness = edits.Breaking
	case c.StallsPods:
	case c.Fails:
		created.Fitness = edits.Failing
	case c.Narrower:
		created.Fitness = edits.Narrower
	default:
		created.Fitness, created.Texts = edits.Fit, func() []string { return l.effects(l.usual, seen) }
	}
	return created
}

func (l *lab) effects(a, b *judge.Observation) []string {
	return judge.Effects(a, b, l.key(), l.c.noise(plan.ExploreName, l.editor.Settled().Spec))
}

func (l *lab) Alike(a, b edits.Version) bool {
	first, second := l.create(a, once), l.create(b, once)
	return isUsable(first) && isUsable(second) && len(l.effects(first, second)) == 0
}

func (l *lab) Try(c edits.Change) edits.Trial { return l.try(l.editor.Run(c)) }

func (l *lab) try(planned plan.Run) (trial edits.Trial) {
	if l.HasEnded() {
		return trial
	}
	v, err := l.c.makeOnce(l.ctx, planned, request{Options: run.Options{Pace: run.Hurried}})
	if err != nil {
		return edits.Trial{Refused: run.BlamesSteps(err)}
	}
	if _, trial.Failed = v.Clues(); trial.Failed && len(planned.Spec.Steps) > 0 {
		// An edit may bring values that vary by themselves.
		v, _ = l.c.rejudge(l.ctx, v, twice)
	}
	if trial.Clues, trial.Failed = v.Clues(); !trial.Failed {
		l.passed.Store(plan.Digest(planned.Spec), v)
	}
	return trial
}

func (l *lab) Plan(c edits.Change) {
	planned := l.editor.Run(c)
	if l.times[planned.ID]++; l.times[planned.ID] > 1 {
		planned.ID = fmt.Sprintf("%s (%d)", planned.ID, l.times[planned.ID])
		planned.Order = planned.ID
	}
	l.planned = append(l.planned, planned)
	l.plan(l.ctx, l.place, []plan.Run{planned})
}

// noteIdle files the note on the fields that have no effect.
func (l *lab) noteIdle(outcome edits.Outcome) {
	note := judge.NoEffect(l.key(), edits.Names(outcome.Idle), l.editor.Settled().Spec.Compare)
	if note == nil {
		return
	}
	if seen := l.create(outcome.IdleIn.After(), once); seen != nil {
		l.c.note(nil, verdict{run: plan.Run{Scenario: plan.ExploreName, Spec: l.editor.Fresh(outcome.IdleIn.After())}, seen: seen}, []*judge.Failure{note})
	}
}

// strike puts faults and upgrades on the first edit that passed, and faults on later ones where they lead to other writes.
func (l *lab) strike() {
	var sweeper plan.Sweeper
	passed := slices.DeleteFunc(slices.Clone(l.planned), func(planned plan.Run) bool {
		_, found := l.passed.Load(plan.Digest(planned.Spec))
		return !found || len(planned.Spec.Steps) > 1 || !l.c.isBase(planned)
	})
	for i, planned := range passed {
		if l.HasEnded() {
			return
		}
		if b := l.c.baseOf(l.ctx, planned); b.seen != nil {
			recorded := l.c.recorded(b)
			if l.plan(l.ctx, l.place, l.editor.Faults(&sweeper, recorded)); i == 0 {
				l.plan(l.ctx, l.place, l.c.exploration.UpgradesAround(recorded))
			}
		}
	}
}
