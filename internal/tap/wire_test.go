package tap_test

import (
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconverge/reconverge/internal/tap"
)

// handClock lets a test end a wait.
type handClock struct {
	ring   chan struct{}
	writes atomic.Int32
}

func (*handClock) Now() time.Time                        { return time.Time{} }
func (c *handClock) After(time.Duration) <-chan struct{} { return c.ring }
func (c *handClock) Wrote()                              { c.writes.Add(1) }

var _ = Describe("The wire", func() {
	for _, w := range wires[:2] {
		It("has a request in flight until its reply, but not while it waits for the clock, over "+w.protocol, func() {
			clock := &handClock{ring: make(chan struct{})}
			r := newRig(func(o *tap.Options) { o.Clock = clock })
			client, done := r.maps(w), make(chan error, 1)
			watch := must(client.Watch(ctx, metav1.ListOptions{}))
			defer watch.Stop()
			Eventually(r.Wire).Should(HaveField("InFlight", false))

			stop, release := r.StallWrites()
			r.arm(`type: delay, delay: 10m, match: {verb: create}`)
			go func() { done <- errOf(client.Create(ctx, configMap("a"), metav1.CreateOptions{})) }()
			Eventually(r.Wire).Should(HaveField("Work", 2))
			Consistently(r.Wire).Should(HaveField("InFlight", true))
			stop()
			release()
			Eventually(r.Wire).Should(And(HaveField("InFlight", false), HaveField("Waits", true)))

			close(clock.ring)
			Eventually(done).Should(Receive(Succeed()))
			Eventually(r.Wire).Should(And(HaveField("InFlight", false), HaveField("Waits", false), HaveField("Delivered", 1)))
			Expect(clock.writes.Load()).To(BeEquivalentTo(1))
		})
	}
})
