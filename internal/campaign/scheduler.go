package campaign

import (
	"context"
	"slices"
	"sync"

	"github.com/reconverge/reconverge/internal/plan"
)

// scheduler makes runs in the order of a [plan.Queue], while more are being planned from what they show.
type scheduler struct {
	c *campaign

	mu      sync.Mutex
	changed *sync.Cond
	queue   plan.Queue[func()]
	// active counts the tasks under way, any of which may add more.
	active int
	// taken counts those of them that are from the queue.
	taken int
	known map[string]bool
}

func (c *campaign) newScheduler() *scheduler {
	s := &scheduler{c: c, known: map[string]bool{}}
	s.changed = sync.NewCond(&s.mu)
	return s
}

// plan queues those of the runs that are new and belong to this shard, and returns them. Their place orders the report.
func (s *scheduler) plan(ctx context.Context, place int, runs []plan.Run) []*entry {
	entries := s.c.admit(s.unknown(runs))
	s.update(func() {
		for _, e := range entries {
			e.place = place
			s.queue.Add(e.Run, func() { s.c.work(ctx, e) })
		}
	})
	return entries
}

// unknown returns the runs that it has not been shown before, and all that a user wrote.
func (s *scheduler) unknown(runs []plan.Run) (fresh []plan.Run) {
	s.update(func() {
		for _, run := range runs {
			if !run.Derived || !s.known[run.ID] {
				fresh, s.known[run.ID] = append(fresh, run), true
			}
		}
	})
	return fresh
}

// add queues a task, to be done when it is the run's turn. It is called even after the budget has run out.
func (s *scheduler) add(run plan.Run, task func()) { s.update(func() { s.queue.Add(run, task) }) }

// beside starts a task that needs no turn and no job.
func (s *scheduler) beside(task func()) {
	s.update(func() { s.active++ })
	go s.do(task)
}

// run does the tasks, as many at a time as there are jobs, until none is left.
func (s *scheduler) run() {
	var workers sync.WaitGroup
	for range s.c.Jobs {
		workers.Go(func() {
			for task := s.next(); task != nil; task = s.next() {
				s.do(func() { task(); s.update(func() { s.taken-- }) })
			}
		})
	}
	workers.Wait()
	s.c.mu.Lock()
	defer s.c.mu.Unlock()
	slices.SortStableFunc(s.c.planned, func(a, b *entry) int { return a.place - b.place })
}

func (s *scheduler) next() func() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		if s.taken < s.c.gate.width() {
			if task, found := s.queue.Next(); found {
				s.active, s.taken = s.active+1, s.taken+1
				return task
			}
		}
		if s.active == 0 {
			return nil
		}
		s.changed.Wait()
	}
}

func (s *scheduler) do(task func()) {
	defer s.update(func() { s.active-- })
	task()
}

func (s *scheduler) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.changed.Broadcast()
}
