package reports

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

const maxWidth = 100

// A style is the parameter of a terminal's colour code.
type style string

const (
	bold   style = "1"
	dim    style = "2"
	red    style = "1;31"
	green  style = "1;32"
	yellow style = "1;33"
)

// printer lays out text for a terminal or a log.
type printer struct {
	w      io.Writer
	width  int
	colour bool
}

func newPrinter(w io.Writer) printer {
	p := printer{w: w, width: maxWidth}
	if width, ok := terminalWidth(w); ok {
		p.width = min(max(width, 40), maxWidth)
		p.colour = os.Getenv("NO_COLOR") == ""
	}
	return p
}

// terminalWidth reports whether w is a terminal that understands escape sequences, and how wide it is.
func terminalWidth(w io.Writer) (int, bool) {
	f, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0, false
	}
	width, _, err := term.GetSize(int(f.Fd()))
	if width == 0 {
		width = 80 // A terminal that was never given a size.
	}
	return width, err == nil
}

// paint returns text on one line, in a style.
func (p printer) paint(s style, text string) string {
	if !p.colour {
		return oneLine(text)
	}
	return "\x1b[" + string(s) + "m" + oneLine(text) + "\x1b[0m"
}

// line prints parts, which must be safe already.
func (p printer) line(parts ...string) {
	fmt.Fprintln(p.w, strings.TrimRight(strings.Join(parts, ""), " "))
}

// paragraph prints wrapped text after a label, with later lines under the first.
func (p printer) paragraph(s style, label, text string) {
	lead := label
	if strings.TrimSpace(label) != "" {
		lead = p.paint(s, label)
	}
	for _, line := range wrap(Printable(text), p.width-len(label)) {
		p.line(lead, line)
		lead = strings.Repeat(" ", len(label))
	}
}
