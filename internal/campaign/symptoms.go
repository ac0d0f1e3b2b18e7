package campaign

import (
	"context"
	"maps"
	"slices"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/plan"
)

// makeUnlessExplained is makeConfirmed, except that on the real clock an exploration's run with a fault does not wait out a failure that others have.
// Such a run can only add to the count of a finding that stands: if it shows anything else, it is made again in full.
func (c *campaign) makeUnlessExplained(ctx context.Context, planned plan.Run, req request) (verdict, error) {
	if c.exploration == nil || planned.Family == "" || planned.Patient || c.isVirtual() {
		return c.makeConfirmed(ctx, planned, req)
	}
	hasty := req
	hasty.Explained = c.findings.explainedSymptoms(planned.Family)
	v, err := c.makeOnce(ctx, planned, hasty)
	switch {
	case err != nil:
		return v, err
	case !slices.Contains(hasty.Explained, v.seen.Symptom):
		c.findings.noteSymptom(planned.Family, v)
		return c.confirm(ctx, planned, req, v)
	}
	if v.isCutShort = c.findings.areExplained(v.Failures); v.isCutShort {
		return v, nil
	}
	req.planned = false
	return c.makeConfirmed(ctx, planned, req)
}

// symptom is what a run of a family showed while it waited out its deadline.
type symptom struct{ family, text string }

func (f *findings) noteSymptom(family string, v verdict) {
	if v.seen.Symptom != "" && v.Fails() {
		f.locked(func() { f.symptoms[symptom{family, v.seen.Symptom}] = v.Failures })
	}
}

// explainedSymptoms never returns nil.
func (f *findings) explainedSymptoms(family string) []string {
	var all map[symptom][]*judge.Failure
	f.locked(func() { all = maps.Clone(f.symptoms) })
	explained := []string{}
	for s, failures := range all {
		if s.family == family && f.areExplained(failures) {
			explained = append(explained, s.text)
		}
	}
	return explained
}

// areExplained reports whether there are failures, and each belongs to a finding that has stayed stuck in a repeat and is not accepted.
func (f *findings) areExplained(failures []*judge.Failure) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	isOpen := func(failure *judge.Failure) bool {
		return !slices.ContainsFunc(f.groups(), func(g group) bool {
			_, all := f.followUpsOf(g)
			return slices.Contains(g.sightings, f.sightings[failure.ID()]) && f.accept[g.ID] == "" && isReproduced(all)
		})
	}
	return len(failures) > 0 && !slices.ContainsFunc(failures, isOpen)
}
