package judge

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
)

// Failure is one cause for which a run did not pass.
type Failure struct {
	Class   result.Class
	Trigger Trigger
	// Effect says what is wrong in a few words, with kinds and no names.
	Effect string
	Object object.Key
	// Story says it in full, and how it came about.
	Story, Hint string
	// Output is what a controller that crashed printed last.
	Output string
	// Rule is the rule that covers it. It is only a Note unless the user has made that rule fail.
	Rule        string
	Note        bool
	Differences []result.Difference
	// Compared are the objects that differ from the baseline's. A failure with none stands without a baseline.
	Compared []object.Key
	// Proven says that one sighting is proof enough.
	Proven bool

	cause
	gaps []gap
	tell func([]gap) *Failure

	subsets     map[string][]string
	subsetsOnce sync.Once
}

func (f *Failure) rule(ruled ruling) { f.Rule, f.Note = ruled.name, !ruled.fails() }

// Title is the trigger and its effect.
func (f *Failure) Title() string { return cmp.Or(f.Trigger.exactly, f.Trigger.Text) + ": " + f.Effect }

// Tell returns the title and the story, then more sentences, then any output.
func (f *Failure) Tell(more ...string) string {
	text := sentences(append([]string{f.Title() + ".", f.Story}, more...)...)
	if f.Output != "" {
		text += " Its last output:\n" + f.Output
	}
	return text
}

// IsStuck reports whether the controller can reach the right state, and did not in time.
func (f *Failure) IsStuck() bool { return f.Class == result.LostTrigger || f.Class == result.Slow }

// IsAboutState reports whether the failure is a wrong end state, and not something that happened on the way.
func (f *Failure) IsAboutState() bool { return len(f.gaps) > 0 }

// IsOnlyOfRecords reports whether all its differences are in what the controller notes about itself, and none in its conditions.
func (f *Failure) IsOnlyOfRecords() bool {
	return !slices.ContainsFunc(f.gaps, func(g gap) bool { return !g.IsRecord() || g.InConditions() || IsProgress(g.Difference) })
}

// Places returns where the failure's differences are. Missed expectations have none.
func (f *Failure) Places() (places []state.Place) {
	for _, g := range f.gaps {
		if !g.missed {
			places = append(places, g.Place)
		}
	}
	return places
}

// Misses reports whether the failure is that a field of an object is not as expected.
func (f *Failure) Misses(key object.Key, field string) bool {
	return slices.ContainsFunc(f.gaps, func(g gap) bool {
		return g.missed && g.Object == key && (g.Field == field || g.Field == state.Terminating)
	})
}

func sentences(parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), " ")
}
