package campaign

import (
	"context"
	"sync"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/plan"
)

var _ = Describe("The scheduler", func() {
	It("confirms first, and then has trials and planned runs take turns", func(ctx context.Context) {
		s := newScheduler(ctx, func() int { return 1 })
		var order string
		var waiting sync.WaitGroup
		resume := s.pause()
		for range 3 {
			s.add(plan.Run{}, func() { order += "p" })
		}
		for range 2 {
			waiting.Go(func() { s.try(func() { order += "t" }) })
			waiting.Go(func() { s.confirm(func() { order += "c" }) })
		}
		Eventually(func() (queued int) {
			s.update(func() { queued = len(s.trials) + len(s.confirmations) })
			return queued
		}).Should(Equal(4))
		resume()
		s.wait()
		waiting.Wait()
		Expect(order).To(Equal("cctptpp"))
	})

	It("starts more tasks when its width grows, although none has ended", func(ctx context.Context) {
		var width, running atomic.Int64
		width.Store(1)
		s, release := newScheduler(ctx, func() int { return int(width.Load()) }), make(chan struct{})
		for range 3 {
			s.add(plan.Run{}, func() { running.Add(1); <-release })
		}
		Eventually(running.Load).Should(BeEquivalentTo(1))
		width.Store(2)
		Eventually(running.Load, "10s").Should(BeEquivalentTo(2))
		s.update(func() { Expect(s.running).To(Equal(2)) })
		close(release)
		s.wait()
		Expect(running.Load()).To(BeEquivalentTo(3))
	})
})
