package campaign

import (
	"sync"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/plan/edits"
)

// A live create may fail for what the controller remembers of earlier ones. So the first few that fail are made again cold, and then one in so many.
const (
	firstColdChecks = 3
	coldCheckEvery  = 8
)

func (t *trials) Create(v edits.Version) edits.Creation {
	seen := t.fresh(t.editor.Fresh(v))
	if seen == nil {
		return edits.Creation{}
	}
	c := judge.CompareCreations(seen, t.usual)
	return edits.Creation{
		Fitness: fitnessOf(c), Complaints: c.Complaints,
		Texts: func() []string { return judge.Effects(t.usual, seen, t.key(), t.knownNoise()) },
	}
}

func fitnessOf(c judge.Creation) edits.Fitness {
	switch {
	case c.Breaks:
		return edits.Breaking
	case c.StallsPods:
		return edits.Untried
	case c.Fails:
		return edits.Failing
	case c.Narrower:
		return edits.Narrower
	}
	return edits.Fit
}

// fresh makes each create once. It returns nil for one that could not be made.
func (t *trials) fresh(spec scenario.Spec) *judge.Observation {
	return t.once(plan.Digest(spec), func() (*judge.Observation, error) { return t.create(spec) })
}

// freshCold is fresh for what a report is to rest on.
func (t *trials) freshCold(spec scenario.Spec) *judge.Observation {
	if seen := t.fresh(spec); seen == nil || !seen.Live {
		return seen
	}
	return t.once("cold "+plan.Digest(spec), func() (*judge.Observation, error) { return t.execute(spec, request{}) })
}

func (t *trials) once(key string, create func() (*judge.Observation, error)) *judge.Observation {
	made, _ := t.creates.LoadOrStore(key, sync.OnceValue(func() *judge.Observation {
		seen, _ := create()
		return seen
	}))
	return made.(func() *judge.Observation)()
}

func (t *trials) create(spec scenario.Spec) (*judge.Observation, error) {
	seen, err := t.make(t.placed(spec), request{})
	if err != nil || !seen.Live || t.usual == nil || works(seen, t.usual) {
		return seen, err
	}
	if t.agreed.Load() >= firstColdChecks && !t.remembers.Load() && t.agreed.Add(1)%coldCheckEvery != 0 {
		return seen, nil
	}
	cold, err := t.execute(t.placed(spec), request{})
	if err == nil && works(cold, t.usual) {
		t.goCold()
	} else if t.agreed.Load() < firstColdChecks {
		t.agreed.Add(1)
	}
	return cold, err
}

func works(create, usual *judge.Observation) bool {
	return fitnessOf(judge.CompareCreations(create, usual)) == edits.Fit
}

// goCold ends the live trials, and forgets their creates.
func (t *trials) goCold() {
	if !t.remembers.Swap(true) {
		t.creates.Clear()
	}
}

// placed puts the sample last in a fresh create, if it may come last.
func (t *trials) placed(spec scenario.Spec) scenario.Spec {
	if t.comesLast {
		return t.editor.SampleLast(spec)
	}
	return spec
}
