package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// Creation is how a fresh create of an edited object compares with that of the user's own.
type Creation struct {
	// Breaks says that the controller crashes, loops or lacks a right, and Fails that it reports or logs a failure, or makes nothing.
	Breaks, Fails bool
	// StallsPods says that a Pod does not start, and Narrower that fewer objects of some kind are made.
	StallsPods, Narrower bool
	// Complaints are the messages that tell why.
	Complaints []string
}

// CompareCreations holds a run with invented values against one with the user's.
func CompareCreations(seen, usual *Observation) Creation {
	if !seen.Completed() || len(seen.Crashes) > len(usual.Crashes) || len(seen.denials(seen.Events)) > len(usual.denials(usual.Events)) {
		return Creation{Breaks: true}
	}
	made, usuallyMade := seen.childrenByKind(), usual.childrenByKind()
	stuck := seen.stuckPods()
	c := Creation{StallsPods: len(stuck) > len(usual.stuckPods()), Complaints: stuck}
	for kind, count := range usuallyMade {
		c.Narrower = c.Narrower || made[kind] < count
	}
	isRefused := false
	for _, r := range seen.refusals() {
		if !r.isAnswer() && (r.times > 1 || r.isInvalid()) && !slices.ContainsFunc(usual.refusals(), func(known refusal) bool { return known.cause() == r.cause() }) {
			isRefused, c.Complaints = true, append(c.Complaints, r.Message)
		}
	}
	for _, key := range seen.Health.unhealthyIn(seen.Truth()) {
		c.Complaints = append(c.Complaints, stateOf(seen.Truth(), key))
	}
	c.Fails = isRefused || seen.Health.IsWorse(seen.Truth(), usual.Truth()) || len(made) == 0 && len(usuallyMade) > 0 ||
		len(seen.trailingErrors()) >= persistent+len(usual.trailingErrors())
	return c
}

func (o *Observation) childrenByKind() map[string]int {
	counts := map[string]int{}
	for _, child := range o.Recording(state.Noise{}).Children {
		// What it makes with no input says nothing of one.
		if key := object.KeyOf(child); o.SetUp.State.Objects[key] == nil {
			counts[key.QualifiedKind()]++
		}
	}
	return counts
}

// Effects lists the fields and values at which two runs end apart, but for an edited object's own spec. Noise is left out.
func Effects(a, b *Observation, edited object.Key, noise state.Noise) (texts []string) {
	for _, d := range noise.Compare(a.Truth(), b.Truth()) {
		if isNoise := d.Evidence.Has(^(state.Message | state.Stamp)); !isNoise && (d.Object != edited || d.InStatus()) {
			texts = append(texts, d.Field, d.Want, d.Got)
		}
	}
	return texts
}

// Clues returns whether a verdict's failures may be due to an edit, and the fields and values that tell which.
// It has none where the controller is held up, since all then differs for one cause.
func (v Verdict) Clues() (clues []string, matters bool) {
	isHeldUp := false
	for _, f := range v.Failures {
		if f.Note && (f.Rule == ruleRace || f.Rule == ruleTimer || f.IsAboutState() && f.IsOnlyOfRecords()) {
			continue
		}
		matters = true
		for _, g := range f.gaps {
			clues, isHeldUp = append(clues, g.Field, g.Want, g.Got), isHeldUp || g.stall != ""
		}
	}
	if isHeldUp {
		return nil, matters
	}
	return clues, matters
}

// NoEffect returns the note for the fields of an object that change nothing, or nil if its rule is off.
func NoEffect(key object.Key, fields []string, compare scenario.Compare) *Failure {
	ruled := RuleNamed(ruleNoEffect).under(compare)
	if ruled.name == "" || len(fields) == 0 {
		return nil
	}
	f := &Failure{
		Class: result.Wedged, Trigger: Trigger{Text: key.Kind + " changed", rank: rankFault}, Object: key, Proven: true,
		Effect: fields[0] + " has no effect", cause: cause{names: []string{"no effect " + key.Kind}, broad: true},
		Story: fmt.Sprintf("Fresh creates of %s with other values in these fields end in the same state: %s.", key, strings.Join(fields, ", ")),
	}
	if len(fields) > 1 {
		f.Effect = fmt.Sprintf("%s and %d more have no effect", fields[0], len(fields)-1)
	}
	f.rule(ruled)
	return f
}
