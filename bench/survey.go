//go:build linux

package main

import (
	"os"
	"time"

	"github.com/prometheus/procfs"
)

const surveyTick = 500 * time.Millisecond

// harnesses are the programs under comparison, as the kernel names them.
var harnesses = map[string]bool{"reconverge": true, "simulate": true, "kubectl-kuttl": true}

// census is what sampling has shown of this process's descendants.
type census struct {
	// peakMemory is the resident bytes of all of them together, and harnessMemory of the largest harness.
	peakMemory, harnessMemory int
	// latest is each one's last reading.
	latest map[int]procfs.ProcStat
}

// cpuOf sums the programs that live long enough for sampling to see their end.
func (c census) cpuOf(counts func(program string) bool) (seconds float64) {
	for _, stat := range c.latest {
		if counts(stat.Comm) {
			seconds += stat.CPUTime()
		}
	}
	return seconds
}

type survey struct {
	stop chan struct{}
	done chan census
}

func startSurvey() survey {
	s := survey{make(chan struct{}), make(chan census)}
	go func() {
		c := census{latest: map[int]procfs.ProcStat{}}
		for {
			select {
			case <-time.After(surveyTick):
				c.sample()
			case <-s.stop:
				s.done <- c
				return
			}
		}
	}()
	return s
}

func (s survey) end() census {
	close(s.stop)
	return <-s.done
}

func (c *census) sample() {
	all, _ := procfs.AllProcs()
	children := map[int][]procfs.ProcStat{}
	for _, p := range all {
		if stat, err := p.Stat(); err == nil {
			children[stat.PPID] = append(children[stat.PPID], stat)
		}
	}
	memory := 0
	for queue := children[os.Getpid()]; len(queue) > 0; queue = append(queue[1:], children[queue[0].PID]...) {
		stat := queue[0]
		c.latest[stat.PID] = stat
		memory += stat.ResidentMemory()
		if harnesses[stat.Comm] {
			c.harnessMemory = max(c.harnessMemory, stat.ResidentMemory())
		}
	}
	c.peakMemory = max(c.peakMemory, memory)
}
