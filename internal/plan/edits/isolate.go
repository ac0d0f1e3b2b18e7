package edits

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// attempt is a change and what came of it.
type attempt struct {
	Change
	Trial
	// unfit says that it was not made, because it leads to a version that does not work.
	unfit bool
}

func (a attempt) isOpen() bool { return a.Failed || a.Refused }

func (s *search) attempt(c Change) attempt {
	if fitness := s.lab.Create(c.final()).Fitness; fitness != Fit && fitness != Narrower {
		return attempt{Change: c, unfit: true}
	}
	return attempt{Change: c, Trial: s.lab.Try(c)}
}

// examine plans the smallest parts of a change that fail, and one run for all the rest.
func (s *search) examine(c Change) {
	const few = 3
	c.IsWhole = true
	for c.Fields = without(c.Fields, s.faulty); len(c.Fields) > 0 && !s.lab.HasEnded(); {
		whole := s.attempt(c)
		if whole.unfit {
			return
		}
		if !whole.isOpen() {
			s.plan(c)
			return
		}
		for _, culprit := range s.isolate(whole) {
			if c.Fields = without(c.Fields, culprit.Fields); culprit.Failed {
				s.plan(culprit.Change)
			}
			// Of many fields that cannot be told apart, most are innocent.
			if culprit.Failed && len(culprit.Fields) <= few {
				s.faulty = append(s.faulty, culprit.Fields...)
			}
		}
	}
}

// isolate splits a change for as long as some part of it fails. Only those parts are split again.
func (s *search) isolate(whole attempt) (culprits []attempt) {
	for open := []attempt{whole}; len(open) > 0; {
		var next []attempt
		if len(s.faulty)+len(culprits)+len(open) > maxCulprits && whole.Failed || s.lab.HasEnded() {
			return append(culprits, open...)
		}
		for i, parts := range atOnce(open, s.openParts) {
			if len(parts) == 0 {
				culprits = append(culprits, open[i])
			}
			next = append(next, parts...)
		}
		open = next
	}
	return culprits
}

// openParts tries alone the fields that the clues point to and, if they are innocent, the two halves.
func (s *search) openParts(a attempt) []attempt {
	if len(a.Fields) == 1 {
		return nil
	}
	failing := func(parts [][]*Field) []attempt {
		attempts := atOnce(parts, func(part []*Field) attempt { return s.attempt(a.only(part)) })
		return slices.DeleteFunc(attempts, func(part attempt) bool { return !part.isOpen() })
	}
	var found []attempt
	if suspects := s.suspects(a.Change, a.Clues); len(suspects) <= maxCulprits {
		found = failing(slices.Collect(slices.Chunk(suspects, 1)))
	}
	if len(found) == 0 {
		found = failing(halves(a.Fields))
	}
	if len(found) > 1 && len(a.Clues) > 0 && !slices.ContainsFunc(found, func(part attempt) bool { return !slices.Equal(part.Clues, a.Clues) }) {
		// Any edit at all has this outcome, so none of them is its cause.
		return nil
	}
	return found
}

// endOfName finds a field's name before an index or a message, as in "spec.ports[0]: Invalid value".
var endOfName = regexp.MustCompile(`(\.[a-zA-Z]+)(\[|: )`)

// suspects returns the fields of a change that some text points to: by a value that only they have, or by their name.
func (s *Sample) suspects(c Change, clues []string) []*Field {
	before, after, text := s.Build(c.Before()).Object, s.Build(c.After()).Object, endOfName.ReplaceAllString(strings.Join(clues, " ")+" ", "$1 $2")
	marks, owners := map[*Field][]string{}, map[string]int{}
	for _, f := range c.Fields {
		old, now := marksOf(get(before, f.Path)), marksOf(get(after, f.Path))
		marks[f] = append(slices.Concat(onlyIn(old, now), onlyIn(now, old)), "."+f.Path.name(0)+" ")
		for _, mark := range marks[f] {
			owners[mark]++
		}
	}
	return slices.DeleteFunc(slices.Clone(c.Fields), func(f *Field) bool {
		return !slices.ContainsFunc(marks[f], func(mark string) bool { return owners[mark] == 1 && strings.Contains(text, mark) })
	})
}

// Suspects returns the fields that an update of the user's changes, and that the clues of its failure point to.
func (s *Sample) Suspects(update map[string]any, clues []string) []*Field {
	to := Version{}
	var changed []*Field
	for _, f := range s.Fields {
		if value := get(update, f.Path); f.role != block && !equalTo(f.own)(value) {
			to[f], changed = value, append(changed, f)
		}
	}
	if len(changed) == 1 {
		return changed
	}
	return s.suspects(Change{to: to, Fields: changed}, clues)
}

// marksOf returns the distinct keys and scalars in a value that are long enough to be known again.
func marksOf(value any) (marks []string) {
	const shortest = 5
	switch value := value.(type) {
	case nil, bool:
	case []any:
		for _, item := range value {
			marks = append(marks, marksOf(item)...)
		}
	case map[string]any:
		for key, member := range value {
			marks = slices.Concat(marks, marksOf(key), marksOf(member))
		}
	default:
		if text := fmt.Sprint(value); len(text) >= shortest {
			marks = []string{text}
		}
	}
	slices.Sort(marks)
	return slices.Compact(marks)
}

func onlyIn(these, others []string) []string {
	return slices.DeleteFunc(slices.Clone(these), func(mark string) bool { return slices.Contains(others, mark) })
}
