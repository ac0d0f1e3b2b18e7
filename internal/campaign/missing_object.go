package campaign

import (
	"context"
	"slices"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/run"
)

// maxMissingObjects is how many orders may lack an object, with none that has it, before the scenario is blamed.
const maxMissingObjects = 16

// missingObject is a run that ended because a step did not find its object. That is the controller's
// fault if it makes the object on another occasion, and otherwise a mistake in the scenario.
type missingObject struct {
	entry *entry
	verdict
}

func (l missingObject) step() scenario.Step { return l.run.Spec.Steps[l.seen.AtStep-1] }

func (l missingObject) mistake() error {
	return run.NoObject(l.step().Source, l.seen.AtStep, *l.seen.Missing)
}

func (c *campaign) fileMissingObject(ctx context.Context, e *entry, v verdict) {
	l := missingObject{e, v}
	if len(v.seen.Settled.Misses) == 0 {
		c.file(ctx, e, l.asExpectation())
		return
	}
	c.mu.Lock()
	c.missingObjects = append(c.missingObjects, l)
	hopeless := len(c.missingObjects) > maxMissingObjects && !c.scenarios[e.Scenario].completed
	c.mu.Unlock()
	if hopeless {
		c.abort(l.mistake())
	}
}

// decideMissingObjects decides the open lacks, once all orders have been run.
func (c *campaign) decideMissingObjects(ctx context.Context) {
	for _, l := range c.missingObjects {
		switch {
		case slices.ContainsFunc(c.planned, l.isRefutedBy):
			c.file(ctx, l.entry, l.asExpectation())
		case !c.hasEnded(ctx):
			c.abort(l.mistake())
		default:
			c.finish(l.entry, result.Inconclusive, l.mistake().Error())
		}
	}
}

// isRefutedBy reports whether another order found the object, after no step that this one had not taken too.
func (l missingObject) isRefutedBy(other *entry) bool {
	isSame := func(a scenario.Step) func(scenario.Step) bool {
		return func(b scenario.Step) bool { return a.Source == b.Source && a.String() == b.String() }
	}
	steps := other.Unfolded().Spec.Steps
	at := slices.IndexFunc(steps, isSame(l.step()))
	if !other.completed || other.Scenario != l.entry.Scenario || at < 0 {
		return false
	}
	taken := l.run.Spec.Steps[:l.seen.AtStep-1]
	return !slices.ContainsFunc(steps[:at], func(step scenario.Step) bool { return !slices.ContainsFunc(taken, isSame(step)) })
}

// asExpectation has the run expect the object in place of the step, so that it fails without any other order.
func (l missingObject) asExpectation() verdict {
	v, source := l.verdict, l.step().Source
	expect := scenario.Step{Expect: []scenario.Expectation{{Object: l.seen.Missing, Source: source}}, Source: source}
	v.run.Spec.Steps = append(slices.Clone(v.run.Spec.Steps[:l.seen.AtStep-1]), expect)
	v.run.Spec.Expect, v.run.Spec.Baseline = nil, nil
	return v
}
