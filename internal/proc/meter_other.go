//go:build !linux

package proc

import (
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"
)

// psInterval spaces out the readings, since each one starts a process.
const psInterval = 50 * time.Millisecond

// meter asks ps, which knows the time on a CPU but not the wait for one.
type meter struct {
	mu     sync.Mutex
	closed bool
	taken  time.Time
	used   map[string]time.Duration
	load   Load
}

func (m *meter) read(pid int) Load {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed || time.Since(m.taken) < psInterval {
		return m.load
	}
	table, _ := exec.Command("/bin/ps", "-o", "pid=,state=,time=", "-g", strconv.Itoa(pid)).Output()
	used := map[string]time.Duration{}
	m.load = Load{Busy: m.load.Busy, Innermost: pid}
	for row := range strings.Lines(string(table)) {
		if fields := strings.Fields(row); len(fields) == 3 {
			id, state, clock := fields[0], fields[1], fields[2]
			used[id], _ = time.ParseDuration(strings.Replace(clock, ":", "m", 1) + "s")
			m.load.Busy += max(0, used[id]-m.used[id])
			m.load.Runnable = m.load.Runnable || state[0] == 'R' || state[0] == 'U'
			m.load.Stopped = m.load.Stopped || state[0] == 'T'
		}
	}
	m.used, m.taken = used, time.Now()
	return m.load
}

func (m *meter) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed, m.load = true, Load{Busy: m.load.Busy}
}
