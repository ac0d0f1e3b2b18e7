package campaign

import (
	"fmt"
	"maps"
	"slices"

	"github.com/reconverge/reconverge/internal/judge"
)

// acceptance is the user's accepted findings, under today's IDs.
type acceptance struct {
	reasons map[string]string
	// written gives the entries that an ID stands for.
	written map[string][]string
	// warnings tell, by today's ID, of entries that have a former one.
	warnings map[string][]string
}

func resolveAccepted(accept map[string]string, failures []*judge.Failure) acceptance {
	a := acceptance{reasons: map[string]string{}, written: map[string][]string{}, warnings: map[string][]string{}}
	for _, written := range slices.Sorted(maps.Keys(accept)) {
		id := written
		if !judge.IsID(written) {
			var ambiguous bool
			if id, ambiguous = judge.ResolveFormer(written, failures); id == "" {
				continue
			}
			warning := fmt.Sprintf("The accepted finding %s now has the ID %s; put that in its place.", written, id)
			if ambiguous {
				warning += " The old ID stood for other causes too, which are not accepted."
			}
			a.warnings[id] = append(a.warnings[id], warning)
		}
		a.reasons[id], a.written[id] = accept[written], append(a.written[id], written)
	}
	return a
}
