package run

import (
	"context"
	"slices"
	"sort"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/reconverge/reconverge/internal/model/trace"
)

// An event is shown this late, so that a password which the controller logs as it stores it is known by then.
const (
	followDelay = time.Second
	followPace  = 100 * time.Millisecond
)

// follower passes the events of a run on to [Person.Listen].
type follower struct {
	*world
	// passing is held while events are passed on.
	passing sync.Mutex
	// earlier are the last few that were, which may explain the next.
	earlier []trace.Event

	mu      sync.Mutex
	pending []trace.Event
	due     []time.Time
}

// start begins to follow, if anybody listens. end passes on what is left.
func (f *follower) start() (end func()) {
	if f.Listen == nil {
		return func() {}
	}
	f.recorder.Listen(func(event trace.Event) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.pending, f.due = append(f.pending, event), append(f.due, time.Now().Add(followDelay))
	})
	ctx, stop := context.WithCancel(context.Background())
	var ticking sync.WaitGroup
	ticking.Go(func() { wait.UntilWithContext(ctx, func(context.Context) { f.pass(time.Now()) }, followPace) })
	return func() {
		stop()
		ticking.Wait()
		f.flush()
	}
}

func (f *follower) flush() { f.pass(time.Now().Add(followDelay)) }

func (f *follower) pass(now time.Time) {
	const explaining = 100
	f.passing.Lock()
	defer f.passing.Unlock()
	f.mu.Lock()
	count := sort.Search(len(f.due), func(i int) bool { return f.due[i].After(now) })
	known := slices.Concat(f.earlier, f.pending)
	f.pending, f.due = f.pending[count:], f.due[count:]
	f.mu.Unlock()
	if count == 0 {
		return
	}
	f.history.teach(f.Masker)
	end := len(f.earlier) + count
	for _, event := range trace.Attribute(known, nil, f.seen.Untapped)[len(f.earlier):end] {
		f.Listen(event)
	}
	f.earlier = known[max(0, end-explaining):end]
}
