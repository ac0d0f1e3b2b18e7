package judge

import (
	"cmp"
	"slices"
	"strings"
)

// Group is the failures, or the parts of failures, that one ID covers.
type Group struct {
	ID string
	// Members begin with the one that needs least to happen.
	Members []Member
}

// Member is what a group has of a failure.
type Member struct {
	*Failure
	// Of is the failure that it is all or a part of.
	Of *Failure
}

// Triggers lists what leads to the group's failures.
func (g Group) Triggers() (texts []string) {
	for _, m := range g.Members {
		// A guess would only mislead where a run with one step has told.
		if !slices.Contains(texts, m.Trigger.Text) && (!m.Trigger.guessed && !m.afterRestart || len(texts) == 0) {
			texts = append(texts, m.Trigger.Text)
		}
	}
	return texts
}

// GroupFailures puts each difference of each failure in one group, whatever the order of the failures.
// The given IDs have the first claim. Each other group has the ID of its first member.
func GroupFailures(failures []*Failure, pinned []string) []Group {
	var groups []Group
	for _, id := range slices.Compact(slices.Sorted(slices.Values(pinned))) {
		groups = append(groups, Group{ID: id})
	}
	// What another bug's restart may have led to must not found a group, where a run shows it by itself.
	isEcho := func(f *Failure) bool {
		return f.afterRestart && slices.ContainsFunc(failures, func(o *Failure) bool { return !o.afterRestart && f.IsCoveredBy(o.ID()) })
	}
	echoesLast := func(a, b *Failure) int { return cmp.Or(compareFlags(isEcho(a), isEcho(b)), simplerFirst(a, b)) }
	for _, whole := range slices.SortedStableFunc(slices.Values(failures), echoesLast) {
		rest := whole
		for i := 0; i < len(groups) && rest != nil; i++ {
			var covered *Failure
			if covered, rest = rest.Split(groups[i].ID); covered != nil {
				groups[i].Members = append(groups[i].Members, Member{covered, whole})
			}
		}
		if rest != nil {
			groups = append(groups, Group{ID: rest.ID(), Members: []Member{{rest, whole}}})
		}
	}
	groups = slices.DeleteFunc(groups, func(g Group) bool { return len(g.Members) == 0 })
	slices.SortStableFunc(groups, func(a, b Group) int {
		return cmp.Or(cmp.Compare(a.Members[0].Trigger.rank, b.Members[0].Trigger.rank), strings.Compare(a.ID, b.ID))
	})
	return groups
}

// simplerFirst orders failures so that the ID of each covers as many of the later ones as it rightly can.
func simplerFirst(a, b *Failure) int {
	return cmp.Or(
		compareFlags(a.Trigger.guessed, b.Trigger.guessed),
		cmp.Compare(a.Trigger.rank, b.Trigger.rank),
		cmp.Compare(len(a.names), len(b.names)),
		compareFlags(a.onKind == "", b.onKind == ""),
		cmp.Compare(a.breadth(), b.breadth()),
		strings.Compare(a.ID(), b.ID()))
}

// breadth is low for few differences, which others may add to; but for a broad cause it is low for many, which cover fewer.
func (f *Failure) breadth() int {
	keys := len(distinct(f.gaps, gap.key))
	if f.broad {
		return -keys
	}
	return keys
}

func compareFlags(a, b bool) int {
	weight := map[bool]int{true: 1}
	return weight[a] - weight[b]
}
