package reports

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/spelling"
)

// standing is the list that a finding is in. What one shard is sure of is a finding, even if another had doubts.
type standing int

const (
	failing standing = iota
	accepted
	noted
)

// sighting is what some shards found under one ID.
type sighting struct {
	result.Finding
	standing standing
	shards   []int
}

// mergeFindings gives the merged report one finding for each cause. It returns the new ID of each that became part of another.
func mergeFindings(merged *result.Report, parts []*result.Report) map[string]string {
	causes, mergedID := byCause(sightings(parts))
	rate := func(s *sighting) float64 { return float64(s.Recurred) / float64(max(s.Attempts, 1)) }
	slices.SortStableFunc(causes, func(a, b *sighting) int { return cmp.Compare(rate(b), rate(a)) })
	for _, s := range causes {
		if len(parts) > 1 {
			s.Message = withTotal(s.Finding)
		}
		list := lists(merged)[s.standing]
		*list = append(*list, s.Finding)
	}
	return mergedID
}

func lists(r *result.Report) []*[]result.Finding {
	return []*[]result.Finding{failing: &r.Findings, accepted: &r.Accepted, noted: &r.Notes}
}

// sightings joins the findings that have one ID. The one with the shortest replay file supplies the evidence.
func sightings(parts []*result.Report) (all []*sighting) {
	known := map[string]*sighting{}
	for _, standing := range []standing{failing, accepted, noted} {
		for shard, part := range parts {
			for _, f := range *lists(part)[standing] {
				s := known[f.ID]
				if s == nil {
					known[f.ID] = &sighting{f, standing, []int{shard}}
					all = append(all, known[f.ID])
					continue
				}
				if s.standing == standing && len(f.Steps) < len(s.Steps) {
					s.Finding, f = f, s.Finding
				}
				s.add(f)
				s.shards = append(s.shards, shard)
			}
		}
	}
	return all
}

// byCause folds each sighting into one that covers it, so that to accept the ID that is left accepts both.
func byCause(all []*sighting) (causes []*sighting, mergedID map[string]string) {
	covered := map[*sighting][]*sighting{}
	for _, s := range all {
		covered[s] = slices.DeleteFunc(slices.Clone(all), func(other *sighting) bool { return !s.covers(other) })
	}
	mergedID, kept := map[string]string{}, map[*sighting]bool{}
	for _, s := range slices.SortedStableFunc(slices.Values(all), func(a, b *sighting) int {
		return cmp.Or(cmp.Compare(len(covered[b]), len(covered[a])), cmp.Compare(len(a.Steps), len(b.Steps)))
	}) {
		if kept[s] = mergedID[s.ID] == ""; !kept[s] {
			continue
		}
		for _, other := range covered[s] {
			if !kept[other] && mergedID[other.ID] == "" {
				s.add(other.Finding)
				mergedID[other.ID] = s.ID
			}
		}
	}
	return slices.DeleteFunc(all, func(s *sighting) bool { return !kept[s] }), mergedID
}

// covers is false of two that one shard has told apart, since it knew more of them than their IDs.
func (s *sighting) covers(other *sighting) bool {
	if s.standing > other.standing || slices.ContainsFunc(s.shards, func(shard int) bool { return slices.Contains(other.shards, shard) }) {
		return false
	}
	sharesRoot := slices.ContainsFunc(s.Roots, func(root string) bool { return slices.Contains(other.Roots, root) })
	return sharesRoot && s.standing == other.standing || result.Covers(other.Kin, s.ID)
}

func (s *sighting) add(other result.Finding) {
	s.Runs, s.Triggers = union(s.Runs, other.Runs), union(s.Triggers, other.Triggers)
	for i, part := range append([]result.Part{{ID: other.ID, Title: other.Title}}, other.Parts...) {
		if !slices.Contains(s.IDs(), part.ID) && (i > 0 || !result.Covers(other.Kin, s.ID)) {
			s.Parts = append(slices.Clip(s.Parts), part)
		}
	}
	s.Recurred, s.Attempts = s.Recurred+other.Recurred, s.Attempts+other.Attempts
}

// withTotal returns a message, whose counts are one shard's, with that of all. A crash's output stays last.
func withTotal(f result.Finding) string {
	at := strings.Index(f.Message, " Its last output:")
	if at < 0 {
		at = len(f.Message)
	}
	return f.Message[:at] + " Those counts are one shard's; all shards together saw it in " + spelling.Count(len(f.Runs), "run") + "." + f.Message[at:]
}

// withIDs returns a run that names its findings as the merged report does.
func withIDs(run result.Run, mergedID map[string]string) result.Run {
	var ids []string
	for _, id := range run.Findings {
		ids = append(ids, cmp.Or(mergedID[id], id))
	}
	run.Finding, run.Findings = cmp.Or(mergedID[run.Finding], run.Finding), union(ids, nil)
	if len(run.Findings) == 1 {
		run.Finding, run.Findings = run.Findings[0], nil
	}
	return run
}
