package subject

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reconverge/reconverge/internal/model/trace"
)

// RecoveredPanic is a panic that controller-runtime or client-go caught and logged.
type RecoveredPanic struct {
	Step int
	At   time.Duration
	// Message is worded as that of a fatal panic: "panic: " and the value.
	Message string
	// Site is as in [Exit].
	Site string
	// Output is the entry of the log, with its stack.
	Output string
}

const recoveredMarker = "Observed a panic"

// RecoveredPanics returns the first panic at each site. Those with no stack are told apart by their messages.
func RecoveredPanics(events []trace.Event) (panics []RecoveredPanic) {
	for i, event := range events {
		if event.Type != trace.Output || !strings.Contains(event.Text, recoveredMarker) {
			continue
		}
		entry := logEntry(events[i:])
		found := RecoveredPanic{Step: event.Step, At: event.At, Message: "panic: " + panicValue(event.Text), Site: PanicSite(entry), Output: entry}
		if !slices.ContainsFunc(panics, func(p RecoveredPanic) bool {
			return p.Site == found.Site && (p.Site != "" || p.Message == found.Message)
		}) {
			panics = append(panics, found)
		}
	}
	return panics
}

// logEntry returns the first line of output, and the stack that klog prints below it.
func logEntry(events []trace.Event) string {
	if goroutineHeader.MatchString(events[0].Text) {
		return events[0].Text
	}
	lines, inStack := []string{events[0].Text}, false
	for _, event := range events[1:] {
		if event.Type != trace.Output {
			continue
		}
		line := event.Text
		begins := !inStack && goroutineHeader.MatchString(line)
		continues := strings.HasPrefix(line, "\t") || strings.HasPrefix(line, " >") ||
			inStack && (goArguments.MatchString(line) || strings.HasPrefix(line, "created by "))
		if len(lines) == stackLines || strings.Contains(line, recoveredMarker) || !begins && !continues {
			break
		}
		lines, inStack = append(lines, line), inStack || begins
	}
	return strings.Join(lines, "\n")
}

var (
	// The key is spelt "panic": in JSON, panic= by klog and slog, and "panic"= by funcr.
	panicField = regexp.MustCompile(`(?:"panic"(?:: ?|=)|\spanic=)("(?:[^"\\]|\\.)*"|[^\s<]+)`)
	// Older releases put the value in the message, which ends at a tab or with its JSON string.
	panicInMessage = regexp.MustCompile(recoveredMarker + `(?: in reconciler)?: (.*?)(?:\t|","|" "?\w+"?=|"}$|$)`)
)

func panicValue(line string) string {
	if found := panicField.FindStringSubmatch(line); found != nil {
		if value, err := strconv.Unquote(found[1]); err == nil {
			return value
		}
		return found[1]
	}
	if found := panicInMessage.FindStringSubmatch(line); found != nil {
		return found[1]
	}
	return "its value was not logged"
}
