// Package timeline sets the trace of a failing run beside that of a passing one, and finds where they part.
package timeline

import (
	"fmt"
	"slices"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// Of a step with more entries than this, the middle is left out.
const maxEntries = 200

// Timeline is two traces, side by side.
type Timeline struct {
	// Lanes names the lanes. The first is for what concerns no single object.
	Lanes []string
	Rows  []Row
	// Compared says that there is a passing run.
	Compared bool
	// Parting is the first row at which the runs differ, if there is one.
	Parting *Row
}

// Row holds an entry of either run, or one of each.
type Row struct {
	Failing, Passing *Entry
	// Parting marks the first difference.
	Parting bool
}

// Detail reports whether the row is only shown on request.
func (r Row) Detail() bool {
	return (r.Failing == nil || r.Failing.Detail) && (r.Passing == nil || r.Passing.Detail)
}

// Build compares two traces. passing may be empty.
func Build(failing, passing []trace.Event) Timeline {
	steady := steadyNames(failing, passing)
	a, b := split(failing, steady), split(passing, steady)
	t := Timeline{Compared: len(b) > 0}
	for _, pair := range pairSteps(a, b) {
		x, y := pair[0], pair[1]
		heads := Row{Failing: x.head, Passing: y.head}
		if t.Compared {
			markDifferences(x.entries, y.entries)
			markDifferences(y.entries, x.entries)
			x.markHead(y)
			y.markHead(x)
		}
		t.Rows = append(append(t.Rows, heads), pairEntries(shorten(x.entries), shorten(y.entries))...)
	}
	if i := slices.IndexFunc(t.Rows, func(r Row) bool {
		return r.Failing != nil && r.Failing.Differs || r.Passing != nil && r.Passing.Differs
	}); i >= 0 {
		t.Parting = &t.Rows[i]
		t.Parting.Parting = true
	}
	t.assignLanes()
	return t
}

// step is what happened during one step, before the first, or after the last.
type step struct {
	title   string
	head    *Entry
	entries []*Entry
}

func (s step) markHead(other step) {
	if s.head != nil {
		s.head.Differs = s.head.meaningful && s.title != other.title
	}
}

func split(events []trace.Event, steady func(object.Key) object.Key) []step {
	byNumber := map[int]*step{}
	var numbers []int
	edits := editsByEvent(events)
	for i, event := range events {
		if event.Type == trace.Output {
			continue
		}
		s := byNumber[event.Step]
		if s == nil {
			s = &step{head: &Entry{Sort: Step, Count: 1, At: event.At}}
			byNumber[event.Step], numbers = s, append(numbers, event.Step)
		}
		e := newEntry(event, steady)
		if moved, found := edits[i]; found {
			e.Edits = moved
		}
		if e.Sort == Step && !s.head.meaningful {
			s.head = e
		} else {
			s.entries = append(s.entries, e)
		}
	}
	slices.Sort(numbers)
	var steps []step
	for i, number := range numbers {
		s := byNumber[number]
		switch {
		case s.head.meaningful:
			s.title, s.head.Action = s.head.Action, fmt.Sprintf("%d. %s", number, s.head.Action)
		case number == 0:
			s.title, s.head.Action = "start", "Start"
		case i == len(numbers)-1:
			s.title, s.head.Action = "end", "After the last step"
		default:
			s.title, s.head.Action = "lost", fmt.Sprintf("%d. (the trace was cut here)", number)
		}
		s.entries = fold(s.entries)
		steps = append(steps, *s)
	}
	return steps
}

// shorten keeps the beginning, the end and the first difference.
func shorten(entries []*Entry) []*Entry {
	if len(entries) <= maxEntries {
		return entries
	}
	first := slices.IndexFunc(entries, func(e *Entry) bool { return e.Differs })
	var kept []*Entry
	var gap *Entry
	skipped := 0
	for i, e := range entries {
		if i < maxEntries/2 || i >= len(entries)-maxEntries/2 || i == first {
			kept, gap = append(kept, e), nil
			continue
		}
		if gap == nil {
			gap, skipped = &Entry{Sort: Gap, Count: 1, At: e.At, likeness: "gap"}, 0
			kept = append(kept, gap)
		}
		skipped += e.Count
		gap.Action = fmt.Sprintf("%d more in report.json", skipped)
	}
	return kept
}
