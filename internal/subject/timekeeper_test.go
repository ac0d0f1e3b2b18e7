package subject_test

import (
	"context"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/clock"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/subject"
)

// busyClock is that of processes which are never at rest.
type busyClock struct {
	clock.Clock
	advances, catchUps atomic.Int32
}

func (*busyClock) Now() time.Time          { return time.Unix(0, 0) }
func (*busyClock) Look() clock.Sight       { return clock.Sight{} }
func (*busyClock) Close()                  {}
func (c *busyClock) Advance(time.Duration) { c.advances.Add(1) }
func (c *busyClock) CatchUp() bool         { return c.catchUps.Add(1) < 0 }

var _ = It("A clock that follows real time keeps a jump from a standby, since the leader may be slow over its renewal", func(ctx SpecContext) {
	busy := &busyClock{}
	keeper := subject.NewTimekeeper(busy, trace.NewRecorder(func() time.Duration { return 0 }))
	defer keeper.Close()
	hasFollowed := func(bool) bool { return busy.advances.Load() > 2 }
	Expect(subject.Setting{Time: keeper}.Wait(ctx, time.Millisecond, time.Hour, func(context.Context) error { return nil }, hasFollowed)).To(BeTrue())
	Expect(busy.catchUps.Load()).To(BeZero())
})

// stillClock is that of processes which are always at rest, with one timer after each jump.
type stillClock struct {
	clock.Clock
	now    atomic.Int64
	timers []time.Duration
	jumps  []time.Duration
}

func (c *stillClock) Now() time.Time      { return time.Unix(0, c.now.Load()) }
func (*stillClock) Advance(time.Duration) {}
func (*stillClock) CatchUp() bool         { return false }
func (*stillClock) Close()                {}

func (c *stillClock) Look() clock.Sight {
	return clock.Sight{Blocked: true, NextTimer: c.timers[min(len(c.jumps), len(c.timers)-1)]}
}

func (c *stillClock) Jump(span time.Duration, _ ...*proc.Process) {
	c.now.Add(int64(span))
	c.jumps = append(c.jumps, span)
}

var _ = DescribeTable("A long jump does not begin while a timer may fire by itself", func(ctx SpecContext, timers []time.Duration, shortJumps int) {
	still := &stillClock{timers: timers}
	keeper := subject.NewTimekeeper(still, trace.NewRecorder(func() time.Duration { return 0 }))
	defer keeper.Close()
	defer keeper.Use(subject.Leap)()
	Expect(subject.Setting{Time: keeper}.WaitFor(ctx, time.Millisecond, time.Hour, func(context.Context) error { return nil }, func() bool { return false })).To(Succeed())
	Expect(still.jumps).To(HaveLen(shortJumps + 1))
	Expect(still.jumps[shortJumps]).To(BeNumerically("~", time.Hour, time.Second))
},
	Entry("with none near", []time.Duration{time.Second}, 0),
	Entry("with two near", []time.Duration{time.Millisecond, 5 * time.Millisecond, time.Second}, 2),
	Entry("unless one always is", []time.Duration{time.Millisecond}, 3),
)
