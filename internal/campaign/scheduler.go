package campaign

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/reconverge/reconverge/internal/plan"
)

// scheduler decides what is done next. Failures are confirmed first. Then the trials of edits, which lead to more runs,
// take turns with the runs of the plan. A task must not wait for another's turn.
type scheduler struct {
	width func() int
	// tasks counts those of the plan, and the searches that add to it.
	tasks sync.WaitGroup

	mu                    sync.Mutex
	confirmations, trials []func()
	queue                 plan.Queue[func()]
	running, pauses       int
	tookTrial             bool
}

func newScheduler(ctx context.Context, width func() int) *scheduler {
	s := &scheduler{width: width}
	// The width may grow while all tasks wait.
	go wait.Until(func() { s.update(func() {}) }, time.Second, ctx.Done())
	return s
}

// add queues a task, to be done when it is the run's turn. It is called even after the budget has run out.
func (s *scheduler) add(run plan.Run, task func()) {
	s.tasks.Add(1)
	s.update(func() { s.queue.Add(run, func() { defer s.tasks.Done(); task() }) })
}

// confirm and try do a task in its turn, and wait for that.
func (s *scheduler) confirm(task func()) { s.await(&s.confirmations, task) }
func (s *scheduler) try(task func())     { s.await(&s.trials, task) }

func (s *scheduler) await(line *[]func(), task func()) {
	done := make(chan struct{})
	s.update(func() { *line = append(*line, func() { defer close(done); task() }) })
	<-done
}

// pause starts no task until resume, so that those added meanwhile go in the queue's order.
func (s *scheduler) pause() (resume func()) {
	s.update(func() { s.pauses++ })
	return func() { s.update(func() { s.pauses-- }) }
}

func (s *scheduler) wait() { s.tasks.Wait() }

// update makes a change, and starts the tasks for which there is room.
func (s *scheduler) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for change(); s.pauses == 0 && s.running < s.width(); s.running++ {
		task := s.next()
		if task == nil {
			return
		}
		go func() {
			task()
			s.update(func() { s.running-- })
		}()
	}
}

func (s *scheduler) next() (task func()) {
	line := &s.confirmations
	if len(*line) == 0 {
		if line = &s.trials; len(*line) == 0 || s.tookTrial {
			task, _ = s.queue.Next()
		}
		s.tookTrial = task == nil
	}
	if task == nil && len(*line) > 0 {
		task, *line = (*line)[0], (*line)[1:]
	}
	return task
}
