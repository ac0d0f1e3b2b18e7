package timeline

import (
	"fmt"

	"github.com/reconverge/reconverge/internal/model/trace"
)

func describeEdits(change trace.Event) (lines []string) {
	for _, edit := range change.Edits {
		switch {
		case edit.Old == "":
			lines = append(lines, fmt.Sprintf("+ %s: %s", edit.Field, edit.New))
		case edit.New == "":
			lines = append(lines, fmt.Sprintf("- %s: %s", edit.Field, edit.Old))
		default:
			lines = append(lines, fmt.Sprintf("~ %s: %s → %s", edit.Field, edit.Old, edit.New))
		}
	}
	if change.MoreEdits > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", change.MoreEdits))
	}
	return lines
}

// editsByEvent returns, by position, the edits to show with the writes that made them, and nothing for their changes.
// A write that changes nothing answers with the revision of an earlier one.
func editsByEvent(events []trace.Event) map[int][]string {
	changes, claimed, edits := map[uint64]int{}, map[uint64]bool{}, map[int][]string{}
	for i, e := range events {
		if e.Type == trace.Change && e.Revision != 0 {
			changes[e.Revision] = i
		}
	}
	for i, e := range events {
		at, known := changes[e.Revision]
		switch {
		case !known || !e.IsWrite() && !e.IsOthersWrite() || !e.Succeeded() || e.DryRun:
		case e.Verb != "update" && e.Verb != "patch":
			claimed[e.Revision] = true
		case claimed[e.Revision] || events[at].Actor == trace.BySteps:
			edits[i] = []string{"changed nothing"}
		default:
			claimed[e.Revision], edits[i], edits[at] = true, describeEdits(events[at]), nil
		}
	}
	return edits
}
