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

func (*busyClock) Now() time.Time                            { return time.Unix(0, 0) }
func (*busyClock) Look() clock.Sight                         { return clock.Sight{} }
func (*busyClock) Close()                                    {}
func (c *busyClock) Advance(time.Duration, ...*proc.Process) { c.advances.Add(1) }
func (c *busyClock) CatchUp() bool                           { return c.catchUps.Add(1) < 0 }

var _ = It("A clock that follows real time keeps a jump from a standby, since the leader may be slow over its renewal", func(ctx SpecContext) {
	busy := &busyClock{}
	keeper := subject.NewTimekeeper(busy, trace.NewRecorder(func() time.Duration { return 0 }))
	defer keeper.Close()
	hasFollowed := func(bool) bool { return busy.advances.Load() > 2 }
	Expect(subject.Setting{Time: keeper}.Wait(ctx, time.Millisecond, time.Hour, func(context.Context) error { return nil }, hasFollowed)).To(BeTrue())
	Expect(busy.catchUps.Load()).To(BeZero())
})
