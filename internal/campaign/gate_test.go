package campaign

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = It("The gate lets more runs work at once as more have ended, up to the jobs", func(ctx context.Context) {
	g := newGate(3, 1)
	width := func() (admitted int) {
		for ; ; admitted++ {
			limited, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
			defer cancel()
			_, leave, err := g.enter(limited, ordinary)
			if err != nil {
				return admitted
			}
			defer leave()
		}
	}
	for _, want := range []int{1, 2, 3, 3} {
		Expect(width()).To(Equal(want))
		for range runsPerServer {
			_, leave, err := g.enter(ctx, ordinary)
			Expect(err).NotTo(HaveOccurred())
			leave()
		}
	}
})

var _ = It("The gate lets a repeat in while the CPUs are taken, but not beyond the jobs", func(ctx context.Context) {
	g := newGate(2, 1)
	enter := func(p priority) error {
		limited, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
		defer cancel()
		_, _, err := g.enter(limited, p)
		return err
	}
	Expect(enter(ordinary)).To(Succeed())
	Expect(enter(urgent)).To(MatchError(context.DeadlineExceeded))
	Expect(enter(immediate)).To(Succeed())
	Expect(enter(immediate)).To(MatchError(context.DeadlineExceeded))
})

var _ = It("The gate admits by priority, and then in the order of arrival", func(ctx context.Context) {
	g, admitted := newGate(1, 1), make(chan int, 8)
	_, leave, err := g.enter(ctx, ordinary)
	Expect(err).NotTo(HaveOccurred())
	for i, p := range []priority{ordinary, ordinary, urgent, ordinary, immediate, urgent} {
		go func() {
			if _, leave, err := g.enter(ctx, p); err == nil {
				admitted <- i
				leave()
			}
		}()
		Eventually(func() (waiting int) { g.update(func() { waiting = len(g.waiting) }); return waiting }).Should(Equal(i + 1))
	}
	leave()
	for _, want := range []int{4, 2, 5, 0, 1, 3} {
		Expect(<-admitted).To(Equal(want))
	}
})
