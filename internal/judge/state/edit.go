package state

import (
	"strings"

	"github.com/reconverge/reconverge/internal/model/object"
)

// Edits lists the fields at which two versions of one object differ, times included.
// A creation or a deletion is one edit with no field.
func Edits(change object.Change) []object.Edit {
	if change.Old == nil || change.New == nil {
		return []object.Edit{{}}
	}
	var edits []object.Edit
	old, current := opened(
		entry{change.Old, flatten(change.Old, verbatim), verbatim}, entry{change.New, flatten(change.New, verbatim), verbatim})
	for _, path := range union(old, current, strings.Compare) {
		if before, after := old.shown(path), current.shown(path); before != after && !isOrder(path) && !isOwnGeneration(path) {
			edits = append(edits, object.Edit{Field: path, Old: before, New: after})
		}
	}
	return edits
}
