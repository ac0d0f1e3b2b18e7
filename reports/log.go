package reports

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/reports/internal/timeline"
)

// logLines describes an event for a run's log, or returns nothing for what would only crowd it.
func logLines(event trace.Event) (lines []string) {
	add := func(sort, text string) {
		lines = append(lines, strings.TrimRight(fmt.Sprintf("%9s  %-7s %s", logTime(event.At), sort, Printable(text)), " "))
	}
	switch e := timeline.Describe(event); {
	case event.Type == trace.Output && event.Actor != "":
		add("log", string(event.Actor)+": "+event.Text)
	case event.Type == trace.Output:
		add("log", event.Text)
	case e.Sort == timeline.Step:
		add("step", fmt.Sprintf("%d. %s", event.Step, e.Action))
	case e.Sort == timeline.Lifecycle:
		add("--", e.Action)
	case e.Sort == timeline.Read && !e.Failed, e.Detail && (len(e.Edits) == 0 || event.Actor == trace.ByManager || event.Actor == trace.ByNode):
	default:
		add(string(e.Sort), oneLine(strings.Join(slices.DeleteFunc([]string{e.Action, e.Target, e.Outcome, event.Message}, func(part string) bool { return part == "" }), " ")))
		for _, edit := range e.Edits {
			lines = append(lines, strings.Repeat(" ", 21)+oneLine(edit))
		}
	}
	return lines
}

func logTime(at time.Duration) string {
	if at >= time.Hour {
		return at.Round(time.Second).String()
	}
	return fmt.Sprintf("%.3fs", at.Seconds())
}

func renderLog(events []trace.Event) []byte {
	var log bytes.Buffer
	for _, event := range events {
		for _, line := range logLines(event) {
			log.WriteString(line + "\n")
		}
	}
	return log.Bytes()
}
