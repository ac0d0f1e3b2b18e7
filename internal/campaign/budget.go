package campaign

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// runsToConfirm is about how many executions repeat and shrink a failure, and runsToVerify how many of those come after the shrinking.
	runsToConfirm, runsToVerify = 8, 2
	// timeToReport is for stopping the servers and writing the reports.
	timeToReport = 2 * time.Second
)

var errOverBudget = errors.New("the budget ran out")

// budget is the deadline of a campaign. It keeps time for confirming a failure, by the pace of the executions so far.
type budget struct {
	mu   sync.Mutex
	span time.Duration
	// deadline is zero if there is none.
	deadline time.Time
	pace     *pace
	// ranOut says that it has once left no time for another planned run.
	ranOut bool
}

func newBudget(began time.Time, span time.Duration, pace *pace) *budget {
	if span == 0 {
		return &budget{}
	}
	return &budget{span: span, pace: pace, deadline: began.Add(span - min(span/20, timeToReport))}
}

// isSpent reports whether no more planned runs are to start.
func (b *budget) isSpent() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.ranOut = b.ranOut || !b.hasTimeFor(runsToConfirm)
	return b.ranOut && !b.deadline.IsZero()
}

// hasRunOut is isSpent, but stays true once the deadline is lifted.
func (b *budget) hasRunOut() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.ranOut
}

// allowsShrinking reports whether a simpler run could still be verified.
func (b *budget) allowsShrinking() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.hasTimeFor(runsToVerify)
}

// hasTimeFor keeps at most a fifth of the budget from the plan, however slow the runs are.
func (b *budget) hasTimeFor(executions int) bool {
	return b.deadline.IsZero() || time.Until(b.deadline) > min(time.Duration(executions)*b.pace.mean(), b.span/5)
}

// bound returns a context that ends at the deadline, with errOverBudget as its cause.
func (b *budget) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.deadline.IsZero() {
		return ctx, func() {}
	}
	return context.WithDeadlineCause(ctx, b.deadline, errOverBudget)
}

func (b *budget) lift() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.deadline = time.Time{}
}
