package judge

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

var variableParts = regexp.MustCompile(`0x[0-9a-f]+|[0-9]+|"[^"]*"|\[recovered.*`)

func (t *judged) crashed() (failures []*Failure) {
	for _, crash := range t.Crashes {
		f := t.tellCrash(crash)
		switch {
		case t.hasStep(scenario.Step.InstallsCRD) && crash.Step <= t.lastStep(scenario.Step.InstallsCRD) && !crash.Stopping:
			f.rule(t.rule(ruleLateCRD))
		case crash.StartingUp:
			f.rule(t.rule(ruleStartUpPanic))
		case t.failedUnlikelyLookup() && !crash.Stopping:
			f.rule(t.rule(ruleCachedLookup))
		}
		if !slices.ContainsFunc(failures, func(known *Failure) bool { return f.IsCoveredBy(known.ID()) }) {
			failures = append(failures, f)
		}
	}
	return failures
}

func (t *judged) tellCrash(crash Crash) *Failure {
	f := &Failure{
		Class: result.Crash, Output: crash.excerpt(), Effect: "the controller ends (" + crash.State + ")",
		cause: cause{names: []string{"exit " + crash.State}, broad: true},
	}
	what := fmt.Sprintf("ended (%s) with no fault active", crash.State)
	if crash.Panic != "" {
		words := strings.TrimSpace(variableParts.ReplaceAllString(crash.Panic, ""))
		f.Effect, f.Proven, what = "the controller panics", true, "crashed: "+crash.Panic
		f.names[0] = "panic " + cmp.Or(crash.Site, words)
	}
	if crash.StaysDown {
		f.Effect, f.names[0], what = "the controller does not come back", "stays down", "was healthy, and its pods never became ready again"
	}
	if crash.Site != "" {
		f.Effect += " in " + crash.Site[strings.LastIndex(crash.Site, "/")+1:]
	}
	if crash.Recovered {
		what = "recovered from a " + crash.Panic
	}
	who := "The controller"
	if crash.By != "" {
		who, f.Effect, f.names[0] = crash.By, strings.Replace(f.Effect, "the controller", crash.By, 1), crash.By+" "+f.names[0]
	}
	f.Story = sentences(who+" "+what+".", t.blameCrash(f, crash), t.faultStory())
	return f
}

// blameCrash gives a failure the trigger that came last before the crash.
func (t *judged) blameCrash(f *Failure, crash Crash) (story string) {
	inputs := slices.DeleteFunc(t.stepInputs(), func(input trace.Input) bool { return input.Step > crash.Step })
	fault, struck := t.firstFault()
	struck = struck && slices.ContainsFunc(t.Events, func(e trace.Event) bool { return e.Type == trace.Fault && e.Step <= crash.Step })
	restarted := crash.AtLastRestart ||
		crash.Step > 0 && crash.Step <= len(t.spec.Steps) && t.spec.Steps[crash.Step-1].Effect().Restarts
	inTime, timePassed := t.triggerOfTime(crash.Step)
	switch {
	case crash.Stopping:
		f.Trigger = onStop
		return "It had been asked to stop, with SIGTERM."
	case struck:
		f.Trigger = t.triggerOfFault(fault)
	case timePassed:
		f.Trigger = inTime
		return t.timeStory(crash.At)
	case restarted:
		f.Trigger = onRestart
	case len(inputs) == 0:
		f.Trigger = atStart
	default:
		last := inputs[len(inputs)-1]
		f.Trigger, f.Object = t.triggerOfInput(last, last.Object), last.Object
		return "Before that, " + last.String() + "."
	}
	return ""
}

// excerpt is the beginning of a panic's stack, or else the end of the output. The report has all of it.
func (c Crash) excerpt() string {
	const maxLines = 16
	lines := strings.Split(strings.TrimSpace(c.Output), "\n")
	first := slices.Index(lines, c.Panic)
	if c.Recovered {
		first = 0
	} else if first < 0 || c.Panic == "" {
		first = max(0, len(lines)-maxLines)
	}
	return strings.Join(lines[first:min(len(lines), first+maxLines)], "\n")
}
