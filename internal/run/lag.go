package run

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// lag returns the longest pause inside a reconcile that ended, after from, in a change up to the revision last.
// The wait between two polls is none: no event comes before it, and an earlier read is repeated after it.
func (l *loopFinder) lag(from time.Duration, last uint64) (longest time.Duration) {
	var previous time.Duration
	prompted, read := false, map[object.Key]bool{}
	for _, e := range l.recorder.Events() {
		switch {
		case l.seen.Untapped && e.Type == trace.Change:
			// With no requests to go by, any pause between two changes may be one.
			if e.At >= from {
				longest = max(longest, e.At-previous)
			}
			if previous = e.At; e.Revision >= last {
				return longest
			}
		case e.Type == trace.Watch || e.Verb == "watch":
			prompted = true
		case e.Type == trace.Request && e.Origin == "":
			if e.At >= from && (prompted || e.IsWrite() || !read[e.Object]) {
				longest = max(longest, e.At-previous)
			}
			if e.IsWrite() && e.Revision >= last {
				return longest
			}
			previous, prompted = e.At, false
			read[e.Object] = read[e.Object] || !e.IsWrite()
		}
	}
	return longest
}

func (l *loopFinder) lastMeaningfulRevision(since time.Duration) (revision uint64) {
	noise := l.Goal.Noise.Ticking(l.seen.Heartbeats...)
	for _, rec := range l.history.since(since) {
		if len(noise.Diff(l.history.stateOf(present(rec.Old)), l.history.stateOf(present(rec.New)))) > 0 {
			revision = max(revision, rec.Revision)
		}
	}
	return revision
}

func present(obj *unstructured.Unstructured) []*unstructured.Unstructured {
	if obj == nil {
		return nil
	}
	return []*unstructured.Unstructured{obj}
}
