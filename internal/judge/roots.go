package judge

import (
	"slices"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
)

// Roots names, as hashes, the flaws in the controller's code that the failure points to. Failures that share one are one
// finding, whatever their differences. isUpdated reports whether the controller has updated an object in any run.
func (f *Failure) Roots(isUpdated func(object.Key) bool) (roots []string) {
	add := func(flaw string) { roots = append(roots, hash(f.prefix(f.Class)+" "+flaw, 4)) }
	_, content := partition(f.gaps, gap.InStatus)
	isOfRequest := func(g gap) bool { return g.Object.Kind == f.Trigger.kind }
	isCreatedOnly := func(g gap) bool { return g.compared && g.rank == rankField && !isUpdated(g.Object) }
	switch {
	case f.Note:
	case f.IsStuck() && f.Trigger.means == viaEndedWatch:
		add("ended watch " + f.Trigger.kind)
	case f.IsStuck() && f.Trigger.means == viaFailedRequest && slices.ContainsFunc(f.gaps, isOfRequest):
		// One function usually makes that request for all kinds.
		add("dropped error " + f.Trigger.verb)
	case f.Class == result.Wedged && all(content, isCreatedOnly):
		for _, child := range distinct(content, func(g gap) string { return g.Alias.Path() }) {
			add("never updated " + child)
		}
	}
	return roots
}

func all[T any](items []T, match func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !match(item) })
}
