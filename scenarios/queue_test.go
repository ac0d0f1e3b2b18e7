package scenarios_test

import (
	"context"
	"runtime"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// job is one go at a case. Jobs run ahead of the specs that judge them, so that their deadlines overlap.
type job struct {
	testCase
	out     string
	done    chan struct{}
	outcome outcome
}

func newJob(c testCase, out string) *job {
	return &job{testCase: c, out: out, done: make(chan struct{})}
}

// start works through the jobs in order, a few at a time, until the calling container ends.
func start(jobs []*job) {
	queue := make(chan *job, len(jobs))
	for _, j := range jobs {
		queue <- j
	}
	close(queue)
	ctx, cancel := context.WithCancel(context.Background())
	var workers sync.WaitGroup
	DeferCleanup(func() { cancel(); workers.Wait() })
	for range min(2*runtime.GOMAXPROCS(0), 8) {
		workers.Go(func() {
			for j := range queue {
				if ctx.Err() == nil {
					j.outcome = j.try(ctx, j.out)
					close(j.done)
				}
			}
		})
	}
}

func (j *job) wait(ctx context.Context) outcome {
	select {
	case <-j.done:
	case <-ctx.Done():
	}
	Expect(j.done).To(BeClosed(), "interrupted")
	return j.outcome
}

// selected reports whether a spec with these labels will run. Only its jobs may be started.
func selected(labels ...string) bool { return Label(labels...).MatchesLabelFilter(GinkgoLabelFilter()) }
