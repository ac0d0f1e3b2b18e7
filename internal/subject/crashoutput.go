package subject

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	// stackLines is how much of a stack is read, and shownLines how much of it an [Exit] shows.
	stackLines = 400
	shownLines = 40
)

// Go prints one of these before the stack of a fatal panic.
var fatalPanic = regexp.MustCompile(`^(panic|fatal error): `)

// IsFatalPanic reports whether a line of output is the one that Go prints before the stack of a fatal panic.
func IsFatalPanic(line string) bool { return fatalPanic.MatchString(line) }

// crash is a panic or an uncaught exception, as a program's runtime printed it.
type crash struct {
	message, site string
	lines         []string
}

// crashOutput keeps the part of a program's output that tells whether it crashed. It is safe for concurrent use.
type crashOutput struct {
	mu sync.Mutex
	// goPanic is kept apart, because a dump of every goroutine may follow it.
	goPanic, recent []string
}

func (w *crashOutput) add(line string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if IsFatalPanic(line) {
		w.goPanic = []string{line}
	} else if w.goPanic != nil && len(w.goPanic) < stackLines {
		w.goPanic = append(w.goPanic, line)
	}
	w.recent = append(w.recent[max(0, len(w.recent)-stackLines):], line)
}

func (w *crashOutput) reset() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.goPanic, w.recent = nil, nil
}

// crash returns what ended a program that has exited with the code, which is -1 after a signal.
func (w *crashOutput) crash(code int) (crash, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.goPanic != nil {
		return crash{w.goPanic[0], PanicSite(strings.Join(w.goPanic, "\n")), slices.Clone(w.goPanic)}, true
	}
	return uncaught(w.recent, code)
}

// explain fills in an exit's panic, and sees to it that its output shows where that was.
func (c crash) explain(exit *Exit) {
	exit.Panic, exit.Site = c.message, c.site
	if len(c.lines) > shownLines && strings.Contains(strings.Join(c.lines[:shownLines], "\n"), c.message) {
		exit.Output = strings.Join(c.lines[:shownLines], "\n")
	}
}
