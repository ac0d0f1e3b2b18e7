package judge

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/result"
)

// earliestResync is controller-runtime's period of 10 hours, less its jitter of a tenth and a margin for the run's own steps.
const earliestResync = 8*time.Hour + 30*time.Minute

// notWithin tells of a wait that only virtual time makes possible.
func (t trial) notWithin() string {
	if t.Watched < time.Hour {
		return ""
	}
	return fmt.Sprintf("It does not recover within %.0f hours.", t.Watched.Hours())
}

// clockSkew warns of what virtual time cannot show truly: the server stamps objects with the real time.
func (t trial) clockSkew() string {
	createdLate := func(input Input) bool { return input.Action == Created && input.At > time.Minute }
	if t.notWithin() == "" || !slices.ContainsFunc(t.Inputs, createdLate) {
		return ""
	}
	return "Mind that an object created after a wait has a creationTimestamp in the subject's past: if the subject reckons with that, this may be no bug."
}

// stuck is the failure of a subject that can reach the right state, and did not in time.
func (t trial) stuck(gaps []gap) *Failure {
	blame := t.blame(gaps)
	failure := &Failure{
		Class: result.LostTrigger, Object: gaps[0].object, Differences: reported(gaps),
		Cause: blame.cause, Hint: blame.hint,
		Message: sentences(gaps[0].symptom, blame.story, t.notWithin(), "A restart mends it."),
	}
	if t.Late >= earliestResync {
		failure.Message = sentences(gaps[0].symptom, blame.story,
			fmt.Sprintf("Only the resync mends it, after 9 hours or more (here %s; its first tick may be skipped).", t.Late.Round(time.Minute)))
	} else if t.Late > 0 {
		failure.Class = result.Slow
		failure.Message = sentences(gaps[0].symptom, blame.story,
			fmt.Sprintf("It recovers by itself after %s, but the deadline is %s.", rounded(t.Late), rounded(t.Deadline)))
		failure.Hint = "Watch what the controller waits for, or cap its back-off. If this pace is intended, raise the deadline (within)."
	}
	return failure
}

// wedged is the failure of a subject that does not reach the right state at all.
func (t trial) wedged(gaps []gap, verdict string) *Failure {
	first := gaps[0]
	hint := "Derive the whole state from what is in the cluster on every pass: no state may be final, and none may live only in memory."
	if first.field == state.Terminating {
		hint = "Let clean-up succeed when what it needs, or what it removes, is already gone."
	}
	where := ""
	if t.AtStep > 0 {
		where = fmt.Sprintf("That breaks the expectation at step %d.", t.AtStep)
	}
	return &Failure{
		Class: result.Wedged, Object: first.object, Differences: reported(gaps),
		Cause: []string{first.object.Kind, first.aspect()}, Hint: hint,
		Message: sentences(first.symptom, where, t.faultStory(), t.keepsFailing(), t.notWithin(), verdict, t.clockSkew()),
	}
}

func (t trial) rewritten(gaps []gap) *Failure {
	first := gaps[0]
	what := fmt.Sprintf("rewrites %s of %s", first.field, first.object)
	if first.field == state.Identity || first.field == "" {
		what = fmt.Sprintf("creates %s anew", first.object)
	}
	return &Failure{
		Class: result.Violation, Object: first.object, Differences: reported(gaps),
		Cause:   []string{"restart", first.object.Kind, first.aspect()},
		Message: fmt.Sprintf("Each restart of the subject %s, although no input changed.", what),
		Hint:    "Read back what an earlier process wrote, in place of generating it again.",
	}
}

var variableParts = regexp.MustCompile(`0x[0-9a-f]+|[0-9]+|"[^"]*"|\[recovered.*`)

func (t trial) crashed() *Failure {
	if t.Crash == nil {
		return nil
	}
	failure := &Failure{Class: result.Crash, Cause: []string{"exit", t.Crash.State}}
	what := fmt.Sprintf("ended (%s) with no fault active", t.Crash.State)
	if t.Crash.Panic != "" {
		what = "crashed: " + t.short(t.Crash.Panic)
		failure.Cause = []string{strings.TrimSpace(variableParts.ReplaceAllString(t.short(t.Crash.Panic), ""))}
		failure.Proven = true
	}
	after := ""
	if len(t.Inputs) > 0 {
		last := t.Inputs[len(t.Inputs)-1]
		failure.Object, after = last.Object, "Before that, "+last.String()+"."
	}
	failure.Message = sentences("The subject "+what+".", after, t.faultStory())
	failure.Output = t.mask.Replace(t.Crash.excerpt())
	if t.hasStep(InstallsCRD) && t.Crash.Step <= t.lastStep(InstallsCRD) {
		failure.Doubt = doubtLateCRD
	}
	return failure
}

// excerpt is the beginning of a panic's stack, or else the end of the output. The report has all of it.
func (c *Crash) excerpt() string {
	const maxLines = 16
	lines := strings.Split(strings.TrimSpace(c.Output), "\n")
	first := slices.Index(lines, c.Panic)
	if first < 0 || c.Panic == "" {
		first = max(0, len(lines)-maxLines)
	}
	return strings.Join(lines[first:min(len(lines), first+maxLines)], "\n")
}

func (t trial) breached() *Failure {
	if t.Breach == nil {
		return nil
	}
	rule := t.short(t.Breach.Expectation.String())
	return &Failure{
		Class: result.Violation, Object: t.Breach.Object, Cause: []string{"never", rule}, Proven: true,
		Message: sentences(fmt.Sprintf("%s broke a never rule, if only for a moment: %s.", t.Breach.Object, rule), t.faultStory()),
	}
}

func (t trial) looped() *Failure {
	if t.Loop == nil {
		return nil
	}
	what := "is created and deleted"
	if fields := strings.Join(t.Loop.Fields, ", "); fields != "" {
		what = "has " + fields + " rewritten"
	}
	proof := "The writes stop while the subject's watch events are held back, so its own writes are what wakes it."
	if t.Untapped {
		proof = "That is too fast for a timer, so most likely the subject's own writes are what wakes it."
	}
	return &Failure{
		Class: result.HotLoop, Object: t.Loop.Object, Cause: []string{t.Loop.Object.Kind},
		Message: fmt.Sprintf("%s %s %.0f times a second, without end. %s", t.Loop.Object, what, t.Loop.PerSecond, proof),
		Hint:    "Write only when something of meaning changed, and keep clock readings and counters out of every pass.",
	}
}

func (t trial) describeBaseline() string {
	switch {
	case t.hasStep(Disturbs):
		return "The same steps, undisturbed, end otherwise."
	case t.hasStep(func(step scenario.Step) bool { return step.Delete != nil || step.Patch != nil }) || t.changesAnInput():
		return "Another way to the same inputs ends otherwise."
	}
	return "The same objects in another order end otherwise."
}

func sentences(parts ...string) string {
	return strings.Join(strings.FieldsFunc(strings.Join(parts, "\x00"), func(r rune) bool { return r == 0 }), " ")
}

func rounded(d time.Duration) time.Duration {
	if d < 10*time.Second {
		return cmp.Or(d.Round(100*time.Millisecond), d)
	}
	return d.Round(time.Second)
}
