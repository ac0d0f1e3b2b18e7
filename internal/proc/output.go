package proc

import (
	"bufio"
	"io"
	"strings"
	"sync"
)

const (
	maxLineBytes = 16 << 10
	tailLines    = 40
)

// ReadLines emits each line of r, cut to 16 KiB.
func ReadLines(r io.Reader, emit func(string)) {
	lines := bufio.NewReaderSize(r, maxLineBytes)
	for skipping := false; ; {
		line, more, err := lines.ReadLine()
		if err != nil {
			return
		}
		if !skipping {
			emit(string(line))
		}
		skipping = more
	}
}

// tail keeps the last lines that it was given.
type tail struct {
	mu    sync.Mutex
	lines []string
}

func (t *tail) add(line string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lines = append(t.lines, line)
	t.lines = t.lines[max(0, len(t.lines)-tailLines):]
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.Join(t.lines, "\n")
}
