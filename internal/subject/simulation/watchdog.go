package simulation

import (
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"time"
)

const (
	watchdogTick = 500 * time.Millisecond
	// The numbers of ticks without progress after which a bubble counts as hung:
	// with a goroutine that waits on a socket, with one that waits on something else, and with one that runs.
	socketTicks, blockedTicks, runningTicks = 2, 10, 120
	// callLimit bounds a controller whose timers are so fine that its clock crawls.
	callLimit = 10 * time.Minute

	maxStacksBytes = 64 << 20
	maxStackLines  = 25
)

// The runtime begins a stack with a line such as "goroutine 7 [IO wait, synctest bubble 2]:".
var stackHeader = regexp.MustCompile(`^goroutine \d+ \[([^,\]]+).*, synctest bubble (\d+)`)

// currentBubble returns the number of the caller's bubble, or "".
func currentBubble() string {
	buffer := make([]byte, 128)
	if header := stackHeader.FindSubmatch(buffer[:runtime.Stack(buffer, false)]); header != nil {
		return string(header[2])
	}
	return ""
}

// watchdog finds out from outside why a bubble's clock stands still.
type watchdog struct {
	bubble   *bubble
	began    time.Time
	progress int64
	// still counts the ticks without progress; blocked the latest of them at which nothing ran.
	still, blocked int
}

// check returns a reason if the bubble is hung, and the stack that shows it.
func (w *watchdog) check(id string) (reason, stack string) {
	if time.Since(w.began) > callLimit {
		return fmt.Sprintf("it has so many timers that one wait took more than %s of real time", callLimit), ""
	}
	if progress := w.bubble.progress.Load(); progress != w.progress || w.bubble.away.Load() > 0 {
		w.progress, w.still, w.blocked = progress, 0, 0
		return "", ""
	}
	w.still++
	socket, other, running := obstacles(id)
	if w.blocked++; running != "" {
		w.blocked = 0
	}
	switch {
	case socket != "" && w.blocked >= socketTicks:
		return "a goroutine waits on a socket or a pipe, which stops the clock", socket
	case other != "" && w.blocked >= blockedTicks:
		return "a goroutine waits for a lock, a system call or a channel made outside the setup, which stops the clock", other
	case running != "" && w.still >= runningTicks:
		return "a goroutine runs on and on without waiting, which stops the clock", running
	}
	return "", ""
}

// obstacles returns a stack of each sort of goroutine that keeps the bubble's clock from moving.
func obstacles(id string) (socket, other, running string) {
	for stack := range strings.SplitSeq(allStacks(), "\n\n") {
		header := stackHeader.FindStringSubmatch(stack)
		if header == nil || header[2] != id || strings.HasSuffix(header[1], "(durable)") {
			continue
		}
		switch state := header[1]; {
		case state == "IO wait":
			socket = shorten(stack)
		case state == "running" || state == "runnable" || state == "preempted" || strings.HasPrefix(state, "GC "):
			running = shorten(stack)
		default:
			other = shorten(stack)
		}
	}
	return socket, other, running
}

func allStacks() string {
	for size := 1 << 20; ; size *= 4 {
		buffer := make([]byte, size)
		if n := runtime.Stack(buffer, true); n < size || size >= maxStacksBytes {
			return string(buffer[:n])
		}
	}
}

func shorten(stack string) string {
	lines := strings.Split(stack, "\n")
	return strings.Join(lines[:min(len(lines), maxStackLines)], "\n")
}
