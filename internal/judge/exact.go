package judge

import (
	"fmt"
	"slices"

	"github.com/reconverge/reconverge/internal/model/trace"
)

// exactStory names the reconcile that read the culprit and says what its change
// set going. Only a controller inside the test has its reconciles in the trace.
func (t *judged) exactStory(culprit trace.Input) string {
	reader := t.lastReader(culprit)
	if reader == "" {
		return ""
	}
	followed := func(e trace.Event) bool { return e.Verb == trace.Reconcile && e.At > culprit.At }
	switch {
	case !t.any(followed):
		return fmt.Sprintf("It was last read by %s, and its change enqueued nothing.", reader)
	case !t.any(func(e trace.Event) bool { return followed(e) && e.By == reader }):
		return fmt.Sprintf("It was last read by %s, and its change did not enqueue that again.", reader)
	}
	return fmt.Sprintf("Before that it was read by %s, which has run since.", reader)
}

// lastReader prefers a reconcile that asked for the object by name to one that listed its kind.
func (t *judged) lastReader(culprit trace.Input) (lister string) {
	for _, e := range slices.Backward(t.Events) {
		if e.At > culprit.At || e.By == "" || e.Object.GroupKind() != culprit.Object.GroupKind() {
			continue
		}
		if e.Verb == "get" && e.Object == culprit.Object {
			return e.By
		}
		if e.Verb == "list" && lister == "" && (e.Object.Namespace == "" || e.Object.Namespace == culprit.Object.Namespace) {
			lister = e.By
		}
	}
	return lister
}
