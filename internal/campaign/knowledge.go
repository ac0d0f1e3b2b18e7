package campaign

import (
	"time"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/run"
)

// knowledge is what the runs of one scenario have shown of the controller.
type knowledge struct {
	noise state.Noise
	// repeated says that noise has been learnt from a pair of runs.
	repeated bool
	// movesLate says that the controller has gone on after seeming idle, so that a quick baseline may be unfinished.
	movesLate bool
	// putsOff is by how long it did in the first run that took all its steps. Later ones have faults, and end in no fixed order.
	putsOff time.Duration
	// watches says that the controller learns of some input by a watch, and not only by polls.
	watches bool
	// passing is the trace of a run that passed.
	passing []trace.Event
	passes  int
	steady  *run.Steady
	// shared is nil unless it has live clusters. debts says by family how little screening has paid.
	shared  *run.Shared
	debts   map[string]int
	started bool
	// completed says that some run has taken all its steps.
	completed bool
	// notStarted is set while the controller has only ever failed to start.
	notStarted error
}

func newKnowledge() *knowledge { return &knowledge{steady: &run.Steady{}, debts: map[string]int{}} }

// learn changes what is known of a scenario.
func (c *campaign) learn(name string, change func(*knowledge)) {
	c.locked(func() {
		if c.scenarios[name] == nil {
			c.scenarios[name] = newKnowledge()
		}
		change(c.scenarios[name])
	})
}

func (c *campaign) known(name string) (known knowledge) {
	c.learn(name, func(k *knowledge) { known = *k })
	return known
}

func (c *campaign) noise(name string, spec scenario.Spec) state.Noise {
	return c.known(name).noise.Ignoring(spec.Compare.Ignore)
}

func (k *knowledge) add(seen *judge.Observation) {
	k.started, k.notStarted = true, nil
	if !k.completed && seen.AtStep == 0 && seen.MovedAt > seen.ActedAt {
		k.putsOff = seen.MovedAt - seen.ActedAt
	}
	k.completed = k.completed || seen.AtStep == 0
	k.movesLate = k.movesLate || seen.MovedAt > 0 && !seen.Virtual
	k.watches = k.watches || seen.WatchesInputs()
	k.noise = seen.Teach(k.noise)
}
