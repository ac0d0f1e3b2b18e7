package judge

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// Lack is the sort of evidence that runs do not give. They are in the order of how far the controller got.
type Lack int

// The sorts.
const (
	WroteNothing Lack = iota + 1
	// NoWork: it wrote nothing but finalizers and the like.
	NoWork
	OnlyRetries
	NeverHealthy
)

// NoEvidence is the error of runs that could only pass because the controller did nothing in them.
type NoEvidence struct {
	Lack Lack
	// ofPrevious says that it is about the version before an upgrade, and details what was seen instead.
	ofPrevious bool
	details    string
}

func (e *NoEvidence) Error() string {
	who := "the controller"
	if e.ofPrevious {
		who = "the previous version"
	}
	const hint = "Add what it lacks to the manifests or, if that state is right, name it under healthy in reconverge.yaml, " +
		"or under expect in a scenario."
	switch e.Lack {
	case WroteNothing:
		return sentences(who+" wrote nothing at all, so there is nothing to judge.", e.details)
	case NoWork:
		return sentences(who+" made nothing and reported no result, so a pass would mean nothing.", e.details)
	case OnlyRetries:
		return sentences(who+" only retries, so a pass would mean nothing.", e.details)
	}
	return sentences("no input is ever healthy under "+who+", so a pass would mean nothing.", hint, e.details)
}

// ShowsWork returns nil if the controller was seen to do its work in one of the runs, of which any may be nil.
// That is so if an input became healthy or, where inputs do not say, if it made something and does not only retry.
func ShowsWork(runs ...*Observation) (furthest *NoEvidence) {
	for _, seen := range runs {
		if seen == nil {
			continue
		}
		states := slices.Concat(seen.Earlier, []state.State{seen.SetUp.State, seen.End.State, seen.Settled.State})
		if seen.Upgrade != nil {
			// The new version may have nothing left to write, so whoever wrote to an input has shown that it is one.
			states = []state.State{seen.End.State, seen.Settled.State}
		}
		lack := seen.lackIn(states)
		if lack == nil {
			return nil
		}
		if furthest == nil || lack.Lack > furthest.Lack {
			furthest = lack
		}
	}
	return furthest
}

// PreviousShowsWork is [ShowsWork] for the time before a run's upgrade. It returns nil for a run that has none.
func PreviousShowsWork(seen *Observation) *NoEvidence {
	if seen.Upgrade == nil {
		return nil
	}
	before := *seen
	before.End, before.Settled, before.Upgrade = *seen.Upgrade, *seen.Upgrade, nil
	before.Events = slices.DeleteFunc(slices.Clone(seen.Events), func(e trace.Event) bool { return !seen.PrecedesUpgrade(e) })
	states := []state.State{seen.SetUp.State}
	for _, s := range append(slices.Clip(seen.Earlier), seen.Upgrade.State) {
		if !s.Origin.Now.After(seen.Upgrade.State.Origin.Now) {
			states = append(states, s)
		}
	}
	lack := before.lackIn(states)
	if lack != nil {
		lack.ofPrevious = true
	}
	return lack
}

// lackIn goes by the states in which the controller was idle, the last of them last.
func (o *Observation) lackIn(states []state.State) *NoEvidence {
	if !o.Wrote() {
		return &NoEvidence{Lack: WroteNothing, details: o.explainSilence()}
	}
	written := o.written()
	var waiting []string
	for _, s := range states {
		var here []string
		for _, key := range s.Keys() {
			switch obj := s.Objects[key]; {
			case !written[key] || !o.isInput(key) && len(o.Health.namedFor(obj)) == 0:
			case o.Health.isHealthy(obj):
				return nil
			case o.Health.tellsOfItself(obj) && len(here) < maxFaultsTold:
				here = append(here, fmt.Sprintf("%s is %s.", key, stateOf(s, key)))
			}
		}
		if here != nil {
			waiting = here
		}
	}
	switch {
	case waiting != nil:
		return &NoEvidence{Lack: NeverHealthy, details: sentences(sentences(waiting...), o.lastError())}
	case o.keepsRetrying():
		return &NoEvidence{Lack: OnlyRetries, details: o.lastError()}
	case !slices.ContainsFunc(o.Events, o.isWork):
		return &NoEvidence{Lack: NoWork, details: o.lastError()}
	}
	return nil
}

func (o *Observation) written() map[object.Key]bool {
	written := map[object.Key]bool{}
	for _, e := range o.Writes() {
		written[e.Object] = true
	}
	return written
}

// ceremony is what a controller writes in a status whether it has done anything or not.
var ceremony = regexp.MustCompile(`(?i)^status\.(conditions|phase$|state$|status$|` +
	`.*(generation|message|reason|error|retr(y|ies)|attempts)\w*$)`)

// isWork reports whether an event is a change by the controller that is more than taking note of an input.
func (o *Observation) isWork(e trace.Event) bool {
	switch {
	case e.External != "":
		return e.IsWrite() && e.Succeeded()
	case e.Type != trace.Change || e.Actor != trace.ByController:
		return false
	case !o.isInput(e.Object) || len(e.Edits) == 0:
		return true
	}
	// A typed client adds zero values in the write that adds its finalizer.
	addsFinalizer := slices.ContainsFunc(e.Edits, func(edit object.Edit) bool {
		return strings.HasPrefix(edit.Field, "metadata.finalizers")
	})
	return !addsFinalizer && slices.ContainsFunc(e.Edits, func(edit object.Edit) bool {
		inStatus := state.Place{Field: edit.Field}.InStatus()
		return !inStatus || !ceremony.MatchString(edit.Field) && !o.End.State.Origin.IsTime(edit.New)
	})
}

// lastError quotes the server's last word to the controller, or else the controller's own.
func (o *Observation) lastError() string {
	if refused := o.lastingRefusals(); len(refused) > 0 {
		return "The server keeps refusing it: " + refused[0].String()
	}
	if errors := o.trailingErrors(); len(errors) > 0 {
		return "Its last error: " + strings.TrimSpace(errors[len(errors)-1])
	}
	return o.lastOutput()
}

func (o *Observation) lastOutput() string {
	const lastLines = 5
	var output []string
	for _, e := range o.Events {
		if e.IsOwnOutput() && e.At <= o.End.At {
			output = append(output, e.Text)
		}
	}
	if len(output) == 0 {
		return ""
	}
	return "Its last output:\n" + strings.Join(output[max(0, len(output)-lastLines):], "\n")
}

// explainSilence says why a controller may have written nothing.
func (o *Observation) explainSilence() string {
	var watched []string
	overlap := false
	for _, e := range o.Events {
		if e.Verb == "watch" {
			watched = append(watched, e.Object.Kind)
			overlap = overlap ||
				slices.ContainsFunc(o.Inputs, func(input trace.Input) bool { return input.Object.Kind == e.Object.Kind })
		}
	}
	slices.Sort(watched)
	kinds := strings.Join(slices.Compact(watched), ", ")
	why := "It watches " + kinds + ". " +
		"It may be limited to another namespace, wait for a label, a class or a CRD, or fail before its first write."
	switch {
	case o.Untapped:
		why = "With no tap it cannot be seen what it watches, or whether the server refuses its requests."
	case len(o.lastingRefusals()) > 0:
		why = ""
	case len(watched) == 0:
		why = "It watches nothing: it may be waiting for a CRD that is not installed, or have no controller set up."
	case !overlap:
		why = "It watches " + kinds + ", and the manifests hold none of those."
	}
	return sentences(why, o.lastError())
}
