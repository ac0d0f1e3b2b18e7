package judge

import (
	"fmt"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// nameWriter says, where there are several controllers, whose write a wrong state is.
func (t *judged) nameWriter(gaps []gap) string {
	if len(t.spec.Controllers) == 0 {
		return ""
	}
	// What another controller has left wrong may be the cause of all that is wrong with this one's objects.
	told := gaps[0]
	for _, g := range gaps {
		if !t.writerOf(g).IsBuiltIn() {
			told = g
			break
		}
	}
	who, what := string(t.writerOf(told)), told.Object.String()
	switch t.writerOf(told) {
	case trace.ByController:
		who = "the controller under test"
	case "", trace.BySteps:
		return ""
	}
	if told.Field != "" {
		what = told.Field + " of " + what
	}
	return fmt.Sprintf("It is %s that writes %s.", who, what)
}

// writerOf goes by the run itself, and then by the baseline, which shows who makes a write that is missing.
func (t *judged) writerOf(g gap) trace.Actor {
	for _, field := range []string{g.Field, g.Field + ".status", ""} {
		for _, seen := range []*Observation{t.Observation, t.goal.Baseline} {
			if seen == nil {
				continue
			}
			for _, last := range seen.Writers {
				if last.Place == (state.Place{Alias: g.Object, Field: field}) && last.Actor != "" && last.Actor != trace.BySteps {
					return last.Actor
				}
			}
		}
	}
	return ""
}

// verdictOfRestarts says what the restarts made of a state that is still wrong after the controller's own.
func (t *judged) verdictOfRestarts() string {
	if t.FixedByRestartOf == "" {
		return notFixed
	}
	return "A restart of the controller under test does not fix it, but one of " + t.FixedByRestartOf + " does."
}
