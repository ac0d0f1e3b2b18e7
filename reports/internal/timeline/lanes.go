package timeline

import (
	"regexp"
	"slices"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// Objects beyond these many lanes share the last.
const maxLanes = 10

// assignLanes gives a lane to each object with a visible entry. If there are too
// many, those on which the runs differ come first, then those that something happened to.
func (t *Timeline) assignLanes() {
	var entries []*Entry
	for _, row := range t.Rows {
		entries = append(entries, row.Failing, row.Passing)
	}
	entries = slices.DeleteFunc(entries, func(e *Entry) bool { return e == nil || e.lane == "" })
	var names []string
	interest := map[string]int{}
	for _, e := range entries {
		if e.Detail {
			continue
		}
		if interest[e.lane] == 0 {
			names = append(names, e.lane)
		}
		switch {
		case e.Differs:
			interest[e.lane] = 3
		case e.meaningful:
			interest[e.lane] = max(interest[e.lane], 2)
		default:
			interest[e.lane] = max(interest[e.lane], 1)
		}
	}
	crowded := len(names) >= maxLanes
	if crowded {
		slices.SortStableFunc(names, func(a, b string) int { return interest[b] - interest[a] })
		names = append(names[:maxLanes-2], "other objects")
	}
	t.Lanes = append([]string{"the controller"}, names...)
	for _, e := range entries {
		e.Lane = slices.Index(names, e.lane) + 1
		if e.Lane == 0 && crowded {
			e.Lane = len(names)
		}
	}
}

// generatedSuffix is what the API server appends to a generateName.
var generatedSuffix = regexp.MustCompile(`[bcdfghjklmnpqrstvwxz2456789]{5}$`)

// steadyNames returns a function that puts * for the random part of a generated
// name. A name that both runs have was not generated, whatever it looks like.
func steadyNames(failing, passing []trace.Event) func(object.Key) object.Key {
	inFailing, inBoth := map[object.Key]bool{}, map[object.Key]bool{}
	for _, event := range failing {
		inFailing[event.Object] = true
	}
	for _, event := range passing {
		inBoth[event.Object] = inFailing[event.Object]
	}
	return func(key object.Key) object.Key {
		if !inBoth[key] {
			key.Name = generatedSuffix.ReplaceAllString(key.Name, "*")
		}
		return key
	}
}
