package judge

import (
	"regexp"
	"slices"

	"github.com/reconverge/reconverge/internal/model/trace"
)

var (
	errorLine  = regexp.MustCompile(`^E\d{4} |\bERROR\b|level"?[=:] ?"?error|"error"[=:]|\berr(or)?=|\b[Ee]rror: `)
	isConflict = regexp.MustCompile(`has been modified|already exists|context canceled`)
	// counted are the parts of a message that differ each time: times, IDs and counts.
	counted = regexp.MustCompile(`[0-9a-f-]*[0-9][0-9a-f-]*`)
)

// gist is equal for two messages that say the same.
func gist(message string) string { return counted.ReplaceAllString(message, "") }

func isError(e trace.Event) bool { return e.IsOwnOutput() && errorLine.MatchString(e.Text) }

// trailingErrors returns the errors that the controller has logged since it last changed one of its objects.
func (o *Observation) trailingErrors() (lines []string) {
	for _, e := range o.Events {
		switch {
		case e.Type == trace.Change && e.Actor == trace.ByController && !o.isInput(e.Object):
			lines = nil
		case isError(e) && !isConflict.MatchString(e.Text):
			lines = append(lines, e.Text)
		}
	}
	return lines
}

// errorsAfterRestart returns those that a controller has logged about a state that it found in place.
func (o *Observation) errorsAfterRestart() (lines []string) {
	started := false
	for _, e := range o.Events {
		switch {
		case e.At <= o.End.At:
		case e.Verb == "watch" && !started:
			// What the process before it logged as it stopped does not count.
			started, lines = true, nil
		case isError(e):
			lines = append(lines, e.Text)
		}
	}
	return lines
}

// repeatedError returns the last error in the log, if a controller that was restarted has gone on logging them.
func (o *Observation) repeatedError() string {
	if lines := o.errorsAfterRestart(); len(lines) >= 2*persistent {
		return lines[len(lines)-1]
	}
	return ""
}

// keepsRetrying reports whether the controller has logged one error again and again since it last got anywhere.
func (o *Observation) keepsRetrying() bool {
	times := map[string]int{}
	return slices.ContainsFunc(o.trailingErrors(), func(line string) bool {
		times[gist(line)]++
		return times[gist(line)] >= 2*persistent
	})
}
