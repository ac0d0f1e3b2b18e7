package reports

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/trace"
)

const (
	eraseLine = "\r\x1b[K"
	// logPace is how often the counts are printed where no line can be kept up to date.
	logPace = 15 * time.Second
	// leastForEstimate is how many runs have to have ended, and to be left, for their pace to tell anything.
	leastForEstimate = 10
)

// Progress shows an invocation under way. It prints each finding at once. On a terminal,
// unless CI is set, it also keeps one line of counts up to date. Elsewhere it prints that line from time to time.
type Progress struct {
	out    printer
	began  time.Time
	drafts *Drafts

	mu       sync.Mutex
	tick     *time.Timer // It is nil unless the line is live.
	logTick  *time.Timer // It is nil unless the line is printed in its place.
	phase    string
	planned  int
	finished int
	// firstEnded is when the first run did.
	firstEnded time.Time
	// budget is 0 if there is none.
	budget   time.Duration
	outcomes map[result.Outcome]int
}

var _ result.Progress = (*Progress)(nil)

// NewProgress returns a Progress that writes to w. Close it before printing anything else.
func NewProgress(w io.Writer) *Progress {
	p := &Progress{out: newPrinter(w), began: time.Now(), outcomes: map[result.Outcome]int{}}
	if _, terminal := terminalWidth(w); terminal && os.Getenv("CI") == "" {
		p.update(func() { p.tick = time.AfterFunc(time.Second, func() { p.update(func() {}) }) })
	} else {
		p.update(func() { p.logTick = time.AfterFunc(logPace, func() { p.update(p.log) }) })
	}
	return p
}

func (p *Progress) log() {
	if p.logTick != nil {
		p.out.line(p.status())
		p.logTick.Reset(logPace)
	}
}

// Planned announces more runs.
func (p *Progress) Planned(runs int) { p.update(func() { p.planned += runs }) }

// Phase says what the harness is busy with.
func (p *Progress) Phase(text string) { p.update(func() { p.phase = text }) }

// Finished counts a run.
func (p *Progress) Finished(run result.Run) {
	p.update(func() {
		if p.finished++; p.finished == 1 {
			p.firstEnded = time.Now()
		}
		p.outcomes[run.Outcome]++
	})
}

// SaveTo has the replay file of each finding written as soon as it is found.
func (p *Progress) SaveTo(drafts *Drafts) { p.drafts = drafts }

// EndWithin keeps the time left from being more than a budget has.
func (p *Progress) EndWithin(budget time.Duration) { p.update(func() { p.budget = budget }) }

// Found prints a finding.
func (p *Progress) Found(finding result.Finding) {
	p.update(func() {
		p.erase()
		p.out.heading("Found", finding)
		if p.drafts != nil && len(finding.ReplayFile) > 0 && p.drafts.write(file{finding.Replay, finding.ReplayFile}) == nil {
			p.out.line("  ", p.out.paint(bold, "Replay file: "), oneLine(filepath.Join(p.drafts.dir, finding.Replay)))
		}
		p.out.line()
	})
}

// Begin prints the heading of a run that is followed.
func (p *Progress) Begin(id string) { p.print(p.out.paint(bold, "=== "+id)) }

// Happened prints an event of that run.
func (p *Progress) Happened(event trace.Event) { p.print(logLines(event)...) }

// Say prints text above the live line.
func (p *Progress) Say(text string) { p.print(Printable(text)) }

func (p *Progress) print(lines ...string) {
	for _, line := range lines {
		p.update(func() {
			p.erase()
			p.out.line(line)
		})
	}
}

// Close clears the live line for good.
func (p *Progress) Close() {
	p.update(func() {
		p.erase()
		if tick := cmp.Or(p.tick, p.logTick); tick != nil {
			tick.Stop()
			p.tick, p.logTick = nil, nil
		}
	})
}

func (p *Progress) erase() {
	if p.tick != nil {
		fmt.Fprint(p.out.w, eraseLine)
	}
}

func (p *Progress) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	if p.tick == nil {
		return
	}
	// The window may have been resized. Filling its last column would wrap the line.
	width, _ := terminalWidth(p.out.w)
	fmt.Fprint(p.out.w, eraseLine+clip(p.status(), width-1))
	p.tick.Reset(time.Second)
}

func (p *Progress) status() string {
	line := "[" + time.Since(p.began).Truncate(time.Second).String() + "]"
	if p.planned > 0 {
		line += fmt.Sprintf(" %d/%d runs", p.finished, p.planned)
	}
	for _, outcome := range []result.Outcome{result.Failed, result.Inconclusive} {
		if n := p.outcomes[outcome]; n > 0 {
			line += fmt.Sprintf(", %d %s", n, outcome)
		}
	}
	if left := p.timeLeft(); left > 0 {
		line += ", about " + left.String() + " left"
	}
	if p.phase != "" {
		line += "  " + oneLine(p.phase)
	}
	return line
}

// timeLeft is that for the runs that are planned so far, or 0 if there is no telling.
func (p *Progress) timeLeft() time.Duration {
	if min(p.finished, p.planned-p.finished) < leastForEstimate || p.outcomes[result.Skipped] > p.finished/2 {
		return 0
	}
	pace := time.Since(p.firstEnded) / time.Duration(p.finished-1)
	left := pace * time.Duration(p.planned-p.finished)
	if p.budget > 0 {
		left = min(left, p.budget-time.Since(p.began))
	}
	return left.Round(5 * time.Second)
}
