package campaign

import (
	"runtime"
	"sync/atomic"
	"time"
)

const (
	// fewRuns are made on one server, since another would cost more to start than it saves.
	fewRuns = 6
	// A further server pays once the runs have taken workPerServer on a virtual clock, or have waited for waitPerServer on the real one.
	workPerServer, waitPerServer = 15 * time.Second, 3 * time.Second
	// shortRun is the mean time below which runs on a virtual clock leave a CPU idle now and then.
	shortRun = 600 * time.Millisecond
)

// capacity says how many runs are worth making at once. Each needs a server, so it starts low.
type capacity struct {
	jobs      int
	began     time.Time
	pace      *pace
	isVirtual func() bool
	// expectsMany says that the plan is long enough to give each CPU a server, and isSerial that controllers cannot share the machine.
	expectsMany, isSerial atomic.Bool
}

func (c *capacity) width() int {
	cpus := runtime.GOMAXPROCS(0)
	switch {
	case c.isSerial.Load():
		return 1
	case !c.isVirtual():
		return min(c.jobs, 2*cpus+int(time.Since(c.began)/waitPerServer))
	}
	width, most := 1, cpus
	if c.expectsMany.Load() {
		width = cpus
	}
	if c.pace.mean() < shortRun {
		most = 2 * cpus
	}
	_, took := c.pace.total()
	return min(c.jobs, most, width+int(took/workPerServer))
}

// pace is how long some executions took. It is safe for concurrent use.
type pace struct{ runs, took atomic.Int64 }

func (p *pace) add(took time.Duration) {
	p.runs.Add(1)
	p.took.Add(int64(took))
}

func (p *pace) total() (runs int, took time.Duration) {
	return int(p.runs.Load()), time.Duration(p.took.Load())
}

func (p *pace) mean() time.Duration { return time.Duration(p.took.Load() / max(p.runs.Load(), 1)) }
