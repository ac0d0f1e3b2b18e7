package reports

import (
	"fmt"
	"strings"
	"time"

	"github.com/reconverge/reconverge/internal/model/result"
)

const printedDue = 3

// unfinishedRound says what a pass still needs, and about how long that would take.
func unfinishedRound(round result.FirstRound) string {
	var parts []string
	for _, part := range []struct {
		result.DuePart
		title string
	}{
		{result.DueFamily, "Families with no run"},
		{result.DueScenario, "Scenarios not run"},
		{result.DueChange, "Changes and late objects not tried"},
		{result.DuePlanning, "Runs whose faults were not planned"},
		{result.DueFault, "Faults not injected"},
		{result.DueField, "Fields of the samples not edited"},
	} {
		var missing []string
		for _, due := range round.Missing {
			if due.Part == part.DuePart {
				missing = append(missing, due.What)
			}
		}
		if len(missing) > 0 {
			parts = append(parts, part.title+": "+listSome(some(missing, printedDue), len(missing))+".")
		}
	}
	more := max(duration(round.Seconds).Round(10*time.Second), 10*time.Second)
	return fmt.Sprintf("The budget ended before the first round did. %s That would take about %s more. "+
		"Raise --budget, or give --min-coverage 0 to let a pass count however little was run.", strings.Join(parts, " "), brief(more))
}

// mergeFirstRounds keeps what some shard is missing, and none has done.
func mergeFirstRounds(parts []*result.Report) (merged result.FirstRound) {
	settled := map[result.Due]bool{}
	for _, part := range parts {
		for _, due := range part.FirstRound.Done {
			settled[due] = true
		}
	}
	for _, part := range parts {
		for _, due := range part.FirstRound.Missing {
			if !settled[due] {
				merged.Missing, settled[due] = append(merged.Missing, due), true
				merged.Seconds = max(merged.Seconds, part.FirstRound.Seconds)
			}
		}
	}
	return merged
}
