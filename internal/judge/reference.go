package judge

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// Review is what the reference run of an exploration reached.
type Review struct {
	result.Reference
	// Failing says why there is nothing to judge: the controller is failing there, or was not seen to work. It is empty if neither is so.
	Failing  string
	Warnings []string
}

// ReviewReference reviews a completed run of the user's manifests in their given order.
func ReviewReference(spec scenario.Spec, seen *Observation, noise state.Noise) (review Review) {
	t, end := newJudged(spec, seen, Goal{}), seen.Truth()
	var reconciled, unhealthy []object.Key
	written := seen.written()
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
		if t.Health.isUnhealthy(obj) && (written[key] || len(t.Health.namedFor(obj)) > 0) {
			unhealthy = append(unhealthy, key)
			review.Warnings = append(review.Warnings, fmt.Sprintf(
				"%s never becomes healthy in the reference run: it is %s. What the controller does beyond that point was not explored; add what it waits for to the manifests. "+
					"To keep this from passing, name the healthy condition in reconverge.yaml.",
				key, stateOf(end, key)))
		}
	}
	refused := seen.lastingRefusals()
	for _, r := range refused {
		review.Refused = append(review.Refused, r.String())
	}
	for _, d := range seen.denials(seen.Events) {
		review.Refused = append(review.Refused, refusal{Event: d.Event}.String())
	}
	stuck := seen.stuckPods()
	review.Warnings = append(review.Warnings, stuck...)
	if len(seen.AbsentGroups) > 0 {
		review.Warnings = append(review.Warnings, fmt.Sprintf(
			"The controller's role may create objects in API groups that the cluster lacks: %s. What it does with those was not explored; give their CRDs with --crds.",
			strings.Join(seen.AbsentGroups, ", ")))
	}
	lack := ShowsWork(seen)
	if lack == nil || lack.Lack != WroteNothing {
		review.Failing = t.plainFailure(refused, reconciled, unhealthy)
	}
	if review.Failing == "" && lack != nil {
		review.Failing = lack.Error()
	}
	if review.Failing != "" {
		review.Failing = sentences(append([]string{review.Failing}, stuck...)...)
	}
	return review
}

// lastingRefusals leaves out the answers, and what was refused once before a restart that did not try it again.
func (o *Observation) lastingRefusals() []refusal {
	return slices.DeleteFunc(o.refusals(), func(r refusal) bool { return r.isAnswer() || r.times == 1 && r.At <= o.End.At && !r.isInvalid() })
}

func (r refusal) isInvalid() bool {
	return r.Code == http.StatusUnprocessableEntity || r.Code == http.StatusBadRequest
}

func (t *judged) plainFailure(refused []refusal, reconciled, unhealthy []object.Key) string {
	end := t.Truth()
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
	isNamed := func(key object.Key) bool { return len(t.Health.namedFor(end.Objects[key])) > 0 }
	if i := slices.IndexFunc(unhealthy, isNamed); i >= 0 {
		return sentences(failingThere, sentences(states...), fmt.Sprintf("That is not %s, which you named as healthy.", t.Health.namedFor(end.Objects[unhealthy[i]])))
	}
	for _, named := range t.Health {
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
	bad := slices.DeleteFunc(object.Conditions(obj), func(c object.Condition) bool { return !isBadNews(c) })
	for _, sign := range otherSigns(obj) {
		if text = cmp.Or(text, sign.String()); isBadSign(sign) {
			bad = append(bad, sign)
		}
	}
	for _, c := range bad {
		if c.Message != "" {
			return text + " (" + c.Message + ")"
		}
	}
	return cmp.Or(text, "without any condition")
}
