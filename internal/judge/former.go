package judge

import (
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/model/result"
)

// Release 151c40a made its IDs of a class and a few words, such as the kind whose change was lost.
// Users have stored those, so they still accept the part of a failure that they were printed for.

// NamedBy returns that part, or nil.
func (f *Failure) NamedBy(formerID string) *Failure {
	matches := func(words []string) bool {
		return f.formerID(f.Class, words) == formerID || f.wasViolation() && f.formerID(result.Violation, words) == formerID ||
			f.Class == result.LostTrigger && f.formerID(result.Slow, words) == formerID
	}
	if slices.ContainsFunc(f.former, matches) && (f.broad || f.IsStuck() || len(f.gaps) == 0) {
		return f
	}
	if f.IsStuck() {
		return nil
	}
	named := func(g gap) bool { return slices.ContainsFunc(told([]gap{g}, f.tell).former, matches) }
	if f.broad || !slices.ContainsFunc(f.gaps, named) {
		return nil
	}
	part, _ := f.divide(named)
	return part
}

// wasViolation reports whether releases that had no class disruption gave the failure that of a violation.
func (f *Failure) wasViolation() bool { return f.Class == result.Disruption && f.Trigger == onRestart }

func (f *Failure) formerID(class result.Class, words []string) string {
	text := strings.ToLower(string(class) + " " + strings.Join(words, " "))
	if f.Note {
		return slugOf(text) + "-" + hash(text+" (note)", 2)
	}
	return slugOf(text) + "-" + hash(text, 2)
}

func formerlyCut(text string) string {
	if runes := []rune(text); len(runes) > maxValueLength {
		return string(runes[:maxValueLength]) + "…"
	}
	return text
}

// ResolveFormer returns today's ID of what a former ID accepts, or "". Of several causes that
// had that ID, it is the one which needs least to happen, since that was the one printed.
func ResolveFormer(formerID string, failures []*Failure) (id string, ambiguous bool) {
	for _, group := range GroupFailures(failures, nil) {
		i := slices.IndexFunc(group.Members, func(m Member) bool { return m.NamedBy(formerID) != nil })
		if i < 0 {
			continue
		}
		if id != "" {
			return id, true
		}
		part := group.Members[i].NamedBy(formerID)
		if part == group.Members[i].Failure && part.Class == group.Members[0].Class {
			part = group.Members[0].Failure
		}
		if id = part.ID(); strings.HasPrefix(formerID, string(result.Slow)+"-") {
			id = part.IDAs(result.Slow)
		}
	}
	return id, false
}
