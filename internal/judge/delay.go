package judge

import (
	"fmt"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/spelling"
)

// delayed notes a controller that got there only by a timer of its own, where the baseline needed none so long.
func (t *judged) delayed() []*Failure {
	ruled := t.rule(ruleTimer)
	if t.Delay == nil {
		return nil
	}
	// A jump may make a timer late by a quarter.
	if b := t.goal.Baseline; b != nil && b.MovedAt > b.ActedAt && t.Delay.Took <= (b.MovedAt-b.ActedAt)*5/4+t.Deadline {
		return nil
	}
	then := *t.Observation
	then.End, then.Settled, then.Late = t.Delay.Stuck, t.End, t.Delay.Took
	waiting := newJudged(t.spec, &then, t.goal)
	gaps, _ := partition(merged(gapsOfMisses(then.End), waiting.withBaseline(then.End.State).gaps(nil)), gap.fails)
	for i := range gaps {
		gaps[i].ruling = ruled
	}
	return apart(gaps, asOne, func(gaps []gap) *Failure {
		f := &Failure{Class: result.Slow}
		blame := waiting.blameLoss(f, gaps)
		f.follows, f.Effect = nil, gaps[0].Object.Kind+" waits about "+spelling.Span(t.Delay.Took)+" for a timer"
		f.Story = sentences(symptoms(gaps), blame, t.faultStory(), fmt.Sprintf("It recovers by itself after about %s.", spelling.Span(t.Delay.Took)))
		f.Hint = "Watch what the controller waits for, if that is too long. With --within, such a wait is a finding."
		return f
	})
}
