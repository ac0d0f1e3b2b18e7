package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// meter reads /proc. It keeps each thread's files open, since finding them
// costs more than reading them.
type meter struct {
	mu      sync.Mutex
	closed  bool
	busy    time.Duration
	threads map[string]*thread
	round   int
	buffer  [512]byte
}

type thread struct {
	stat, schedstat int
	busy            time.Duration
	runs            int64
	children        []string
	round           int
}

func (m *meter) read(pid int) Load {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return Load{Busy: m.busy}
	}
	if m.threads == nil {
		m.threads = map[string]*thread{}
	}
	m.round++
	var found reading
	m.visit(strconv.Itoa(pid), 0, &found)
	m.dropUnvisited()
	found.Busy = m.busy
	return found.Load
}

type reading struct {
	Load
	// depth is that of Innermost.
	depth int
}

// visit accounts for a process and its descendants.
func (m *meter) visit(pid string, depth int, found *reading) {
	tasks := "/proc/" + pid + "/task/"
	entries, _ := os.ReadDir(tasks) // A process that is gone has no threads.
	var traced, stopped, ended int
	for _, entry := range entries {
		dir := tasks + entry.Name()
		t := m.threads[dir]
		if t == nil {
			t = &thread{stat: open(dir + "/stat"), schedstat: open(dir + "/schedstat"), busy: -1}
			m.threads[dir] = t
		}
		t.round = m.round

		state, busy, runs := m.sample(t)
		switch state {
		case "t":
			traced++
		case "T":
			stopped++
		case "Z", "":
			ended++
		}
		if state != "Z" && state != "X" && state != "" {
			id, _ := strconv.Atoi(pid)
			tid, _ := strconv.Atoi(entry.Name())
			found.Threads = append(found.Threads, Thread{Pid: id, Tid: tid, State: state[0], Runs: runs})
		}
		active := state == "R" || state == "D"
		if active || busy != t.busy || runs != t.runs { // A thread that has not run has not forked.
			children, _ := os.ReadFile(dir + "/children")
			t.children = strings.Fields(string(children))
			m.busy += max(0, busy-max(0, t.busy))
			t.busy, t.runs = busy, runs
		}
		for _, child := range t.children {
			m.visit(child, depth+1, found)
		}
		found.Runnable = found.Runnable || active
	}
	if alive := len(entries) - ended; alive > 0 {
		found.Traced, found.Stopped = found.Traced || traced == alive, found.Stopped || stopped == alive
		if depth >= found.depth {
			found.Innermost, _ = strconv.Atoi(pid)
			found.depth = depth
		}
	}
}

func (m *meter) sample(t *thread) (state string, busy time.Duration, runs int64) {
	stat := m.contents(t.stat)
	// The state follows the command's name, which may hold any character.
	if end := bytes.LastIndexByte(stat, ')'); end >= 0 && end+2 < len(stat) {
		state = string(stat[end+2 : end+3])
	}
	if fields := bytes.Fields(m.contents(t.schedstat)); len(fields) >= 3 {
		running, _ := strconv.ParseInt(string(fields[0]), 10, 64)
		waiting, _ := strconv.ParseInt(string(fields[1]), 10, 64)
		busy = time.Duration(running + waiting)
		runs, _ = strconv.ParseInt(string(fields[2]), 10, 64)
	}
	return state, busy, runs
}

func (m *meter) contents(fd int) []byte {
	n, _ := syscall.Pread(fd, m.buffer[:], 0)
	return m.buffer[:max(0, n)]
}

func (m *meter) dropUnvisited() {
	for dir, t := range m.threads {
		if t.round != m.round {
			syscall.Close(t.stat)
			syscall.Close(t.schedstat)
			delete(m.threads, dir)
		}
	}
}

func (m *meter) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
	m.round++
	m.dropUnvisited()
}

// open returns -1, which reads as empty, for a file that is not there.
func open(path string) int {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return -1
	}
	return fd
}
