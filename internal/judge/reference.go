package judge

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// Review is what the reference run of an exploration reached.
type Review struct {
	result.Reference
	// Failing says how the controller is plainly failing there, which leaves nothing to judge. It is empty if it is not.
	Failing  string
	Warnings []string
}

// ReviewReference reviews a completed run of the user's manifests in their given order.
func ReviewReference(spec scenario.Spec, seen *Observation, noise state.Noise) (review Review) {
	t, end := newJudged(spec, seen, Goal{}), seen.Truth()
	var reconciled, unhealthy []object.Key
	written := map[object.Key]bool{}
	for _, e := range t.writes() {
		written[e.Object] = true
	}
	for _, key := range end.Keys() {
		obj := end.Objects[key]
		switch {
		case !t.isInput(key):
			if _, kept := object.WorkloadOf(obj); written[key] && !kept {
				review.Created = append(review.Created, noise.Alias(obj).Path())
			}
			continue
		case written[key] || !key.IsBuiltIn() && progressOf(obj) != "":
			review.Inputs = append(review.Inputs, result.Reached{Object: key.Path(), Conditions: progressOf(obj)})
		}
		if written[key] && progressOf(obj) != "" {
			reconciled = append(reconciled, key)
		}
		if t.health().isUnhealthy(obj) && (written[key] || len(t.health().namedFor(obj)) > 0) {
			unhealthy = append(unhealthy, key)
			review.Warnings = append(review.Warnings, fmt.Sprintf(
				"%s never becomes healthy in the reference run: it is %s. What the controller does beyond that point was not explored; add what it waits for to the manifests. "+
					"To keep this from passing, name the healthy condition in reconverge.yaml.",
				key, stateOf(end, key)))
		}
	}
	refused := slices.DeleteFunc(seen.refusals(), func(r refusal) bool { return r.isAnswer() || r.times == 1 && r.At <= seen.End.At && !r.isInvalid() })
	for _, r := range refused {
		review.Refused = append(review.Refused, r.String())
	}
	review.Warnings = append(review.Warnings, seen.stuckPods()...)
	review.Failing = t.plainFailure(refused, reconciled, unhealthy)
	return review
}

func (r refusal) isInvalid() bool {
	return r.Code == http.StatusUnprocessableEntity || r.Code == http.StatusBadRequest
}

func (t *judged) plainFailure(refused []refusal, reconciled, unhealthy []object.Key) string {
	end := t.Truth()
	if !t.Wrote() {
		return "the controller wrote nothing at all, so there is nothing to judge. " + t.explainSilence(refused)
	}
	var states []string
	for _, key := range unhealthy[:min(len(unhealthy), maxFaultsTold)] {
		states = append(states, fmt.Sprintf("%s is %s.", key, stateOf(end, key)))
	}
	const failingThere = "the controller is failing in the reference run, so a pass would mean nothing."
	for _, r := range refused {
		if len(unhealthy) > 0 && r.times > 1 || r.IsWrite() && (r.isInvalid() || r.times >= persistent) {
			return sentences(failingThere, sentences(states...), "The server keeps refusing it: "+r.String())
		}
	}
	isNamed := func(key object.Key) bool { return len(t.health().namedFor(end.Objects[key])) > 0 }
	if i := slices.IndexFunc(unhealthy, isNamed); i >= 0 {
		return sentences(failingThere, sentences(states...), fmt.Sprintf("That is not %s, which you named as healthy.", t.health().namedFor(end.Objects[unhealthy[i]])))
	}
	for _, named := range t.health() {
		if !slices.ContainsFunc(end.Keys(), func(key object.Key) bool { return hasCondition(end.Objects[key], named) }) {
			return sentences(failingThere, sentences(states...), fmt.Sprintf("No object has %s, which you named as healthy.", Health{named}))
		}
	}
	// An object that only seems to wait is failing too, if each reconcile ends in an error.
	logged := t.repeatedError()
	works := func(key object.Key) bool {
		return isNamed(key) || !isFailing(end.Objects[key]) && (logged == "" || !slices.Contains(unhealthy, key))
	}
	if len(reconciled) == 0 || slices.ContainsFunc(reconciled, works) {
		return ""
	}
	if logged != "" {
		states = append(states, "It keeps logging an error: "+strings.TrimSpace(logged)+".")
	}
	return sentences(failingThere, sentences(states...), "Add what it lacks to the manifests or, if that state is right, name its condition under healthy in reconverge.yaml.")
}

// stateOf gives an object's conditions, and the controller's own words for the first that is bad.
func stateOf(s state.State, key object.Key) string {
	obj := s.Objects[key]
	text := progressOf(obj)
	if text == "" {
		return "without any condition"
	}
	for _, c := range object.Conditions(obj) {
		if isBadNews(c) && c.Message != "" {
			return text + " (" + c.Message + ")"
		}
	}
	return text
}

// explainSilence says why a controller may have written nothing.
func (t *judged) explainSilence(refused []refusal) string {
	var watched, output []string
	overlap := false
	for _, e := range t.Events {
		switch {
		case e.Verb == "watch":
			watched = append(watched, e.Object.Kind)
			overlap = overlap || slices.ContainsFunc(t.Inputs, func(input trace.Input) bool { return input.Object.Kind == e.Object.Kind })
		case e.IsOwnOutput() && e.At <= t.End.At:
			output = append(output, e.Text)
		}
	}
	slices.Sort(watched)
	kinds := strings.Join(slices.Compact(watched), ", ")
	why := "It watches " + kinds + ". It may be limited to another namespace, wait for a label, a class or a CRD, or fail before its first write."
	switch {
	case t.Untapped:
		why = "With no tap it cannot be seen what it watches, or whether the server refuses its requests."
	case len(refused) > 0:
		why = "The server keeps refusing it: " + refused[0].String()
	case len(watched) == 0:
		why = "It watches nothing: it may be waiting for a CRD that is not installed, or have no controller set up."
	case !overlap:
		why = "It watches " + kinds + ", and the manifests hold none of those."
	}
	const lastLines = 5
	if len(output) > 0 {
		why += " Its last output:\n" + strings.Join(output[max(0, len(output)-lastLines):], "\n")
	}
	return why
}
