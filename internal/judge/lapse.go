package judge

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/spelling"
)

// Lapse is something that a controller has not seen to while time passed. Its place has the object's own key.
type Lapse struct {
	Sort LapseSort
	state.Place
	// Due is how long after the beginning it was due, if that is known.
	Due time.Duration
	// InBaseline says that the baseline has renewed it, and IsFinal that no more time is to pass.
	InBaseline, IsFinal bool
}

// LapseSort is the evidence for a lapse.
type LapseSort int

// The sorts.
const (
	// Overdue: a time to come that it has recorded has passed.
	Overdue LapseSort = iota + 1
	// Unrenewed: a time that the baseline or a restart moves on has stayed.
	Unrenewed
	// Unhealthy: an object was healthy before.
	Unhealthy
)

// Passage is what a run with a passTime step has shown of it.
type Passage struct {
	// Step is the number of the last such step, and Began when that was taken.
	Step  int
	Began time.Duration
	// Timed are the places that timers have changed at more than one stop, with only the kind of each object.
	Timed []state.Place
	// Overdue is the first recorded time that has passed, and that neither a restart nor the baseline has moved on.
	Overdue *Lapse
	// Growth is nil unless the controller has kept making objects of a kind, and has deleted none.
	Growth *Growth
}

// RestsOnRestart reports whether the run ended at a stop only because something changed over the restart there.
func (o *Observation) RestsOnRestart() bool {
	return o.Passage != nil && o.AtStep == o.Passage.Step && !o.brokeDown() && len(o.End.Lapses)+len(o.Settled.Lapses) == 0
}

// BringsTimeForward reports whether the steps have moved a time to come, which the controller has recorded, to an earlier one.
func (o *Observation) BringsTimeForward() bool {
	before := o.SetUp.State.Times()
	for place, at := range o.End.State.Times() {
		if at.After(o.End.State.Origin.Now) && at.Before(before[place]) {
			return true
		}
	}
	return false
}

// Growth is the objects of a kind that pile up.
type Growth struct {
	Last  object.Key
	Count int
}

var (
	timePasses             = Trigger{Text: "Time passes", rank: rankChild, family: byTime}
	timePassesAfterRestart = Trigger{Text: "Time passes after a restart", rank: rankDown, family: byTime}
)

const (
	hintForTimer       = "Work out on every reconcile, from what is in the cluster, when the next thing is due, and requeue for then."
	hintForFailedTimer = "What a timer does can fail too. Let it only queue a reconcile, which is retried, and which a restart brings as well."
)

func (l Lapse) gap(s state.State) gap {
	g := gap{rank: rankField, missed: true, compared: l.InBaseline, direction: fieldWrong}
	g.Alias, g.Object, g.Field, g.brief = l.Alias, l.Alias, l.Field, "is not renewed"
	switch {
	case l.Sort == Unhealthy:
		g.Field, g.Want, g.Got = "status", "healthy", progressOf(s.Objects[l.Alias])
		g.tellProgress(s.Objects[l.Alias], rankInputCondition, true)
	case l.Sort == Overdue:
		g.Want, g.Got = "a time to come", "a time that has passed"
		g.symptom = fmt.Sprintf("The time that the controller wrote in %s of %s has passed.", l.Field, l.Alias)
	case l.InBaseline:
		g.Want, g.Got = "a later time", "its first time"
		g.symptom = fmt.Sprintf("%s keeps its first %s, which the baseline has renewed after %s.", l.Alias, l.Field, spelling.Span(l.Due))
	default:
		g.Want, g.Got = "a later time", "its first time"
		g.symptom = fmt.Sprintf("%s keeps its first %s.", l.Alias, l.Field)
	}
	return g
}

// triggerOfTime names what has gone wrong at a step, if time had been passing by then.
func (t *judged) triggerOfTime(step int) (Trigger, bool) {
	if t.Passage == nil || step < t.Passage.Step {
		return Trigger{}, false
	}
	if disturbance, found := t.triggerOfDisturbance(); found && disturbance.Text == onRestart.Text {
		return timePassesAfterRestart, true
	}
	return timePasses, true
}

// endedInTime is triggerOfTime for the end of the run.
func (t *judged) endedInTime() (Trigger, bool) {
	return t.triggerOfTime(cmp.Or(t.AtStep, len(t.spec.Steps)))
}

// timeStory says how much time had passed by a moment.
func (t *judged) timeStory(at time.Duration) string {
	if t.Passage == nil || at < t.Passage.Began {
		return ""
	}
	clock := t.SetUp.State.Origin.Began.Add(at).UTC()
	return fmt.Sprintf("That is after %s on the controller's clock, at %s UTC.", spelling.Span(at-t.Passage.Began), clock.Format("15:04"))
}

func (t *judged) grew() []*Failure {
	if t.Passage == nil || t.Passage.Growth == nil || !t.goal.covers(t.Passage.Growth.Last) {
		return nil
	}
	last, count := t.Passage.Growth.Last, t.Passage.Growth.Count
	return []*Failure{{
		Class: result.Violation, Trigger: timePasses, Effect: last.Kind + " objects pile up", Object: last,
		cause: cause{names: []string{"growth " + last.Kind}, broad: true},
		Story: sentences(fmt.Sprintf("The controller has made %d objects of the kind %s, such as %s, and deleted none.", count, last.Kind, last), t.timeStory(t.End.At)),
		Hint:  "Delete what a newer object has replaced, or keep only the last few.",
	}}
}

// leftOverdue notes a time that the controller lets pass whatever happens, and so perhaps by design.
func (t *judged) leftOverdue() []*Failure {
	if t.Passage == nil || t.Passage.Overdue == nil || !t.goal.covers(t.Passage.Overdue.Alias) {
		return nil
	}
	l := t.Passage.Overdue
	f := &Failure{
		Class: result.Wedged, Trigger: timePasses, Effect: l.Alias.Kind + " keeps a time that has passed", Object: l.Alias, Proven: true,
		cause: cause{names: []string{"overdue " + l.Alias.Kind}, broad: true},
		Story: sentences(l.gap(t.End.State).symptom, "A restart does not move it on."),
		Hint:  "If that is an expiry, renew it sooner. If it is meant to pass, ignore the field.",
	}
	f.rule(t.rule(ruleOverdue))
	return []*Failure{f}
}

func (c comparison) isTimed(d state.Difference) bool {
	return c.Passage != nil && slices.Contains(c.Passage.Timed, state.Place{Alias: object.Key{Kind: d.Object.Kind}, Field: d.Whole()})
}

// struckTimer reports whether a fault was armed once all was idle after the last change, so that only a timer could run into it.
func (t *judged) struckTimer(fault chaos.Fault) bool {
	last := t.spec.Steps[len(t.spec.Steps)-1].Fault
	return last != nil && *last == fault && fault.Type.OnRequest()
}
