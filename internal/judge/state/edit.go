package state

import (
	"strings"

	"github.com/reconverge/reconverge/internal/model/object"
)

// Edit is one field's change between two versions of an object. A value is empty where the field is absent.
type Edit struct{ Field, Old, New string }

// Edits lists the fields at which two versions of one object differ, times included.
// A creation or a deletion is one edit with no field.
func Edits(change object.Change) []Edit {
	if change.Old == nil || change.New == nil {
		return []Edit{{}}
	}
	var edits []Edit
	old, current := flatten(change.Old, verbatim), flatten(change.New, verbatim)
	for _, path := range union(old, current, strings.Compare) {
		if before, after := old.shown(path), current.shown(path); before != after && !isOrder(path) && !isOwnGeneration(path) {
			edits = append(edits, Edit{path, before, after})
		}
	}
	return edits
}
