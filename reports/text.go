package reports

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/width"
)

var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// Printable makes text safe to show. It drops colour codes, which loggers print,
// and spells out whatever else could move a cursor or reorder the text.
// Line ends and tabs stay.
func Printable(text string) string {
	var out strings.Builder
	for _, c := range strings.ReplaceAll(colourCode.ReplaceAllString(text, ""), "\r\n", "\n") {
		if c >= ' ' && c <= '~' || c == '\n' || c == '\t' || !unicode.In(c, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			out.WriteRune(c)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(c), "'"))
		}
	}
	return out.String()
}

var lineBreaks = strings.NewReplacer("\n", `\n`, "\t", " ")

// oneLine is Printable for a place with room for one line.
func oneLine(text string) string { return lineBreaks.Replace(Printable(text)) }

// columns is the room that text takes on a terminal, at most.
func columns(text string) int {
	n := 0
	for _, c := range text {
		n++
		if kind := width.LookupRune(c).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n++
		}
	}
	return n
}

// clip shortens text to at most limit columns.
func clip(text string, limit int) string {
	if columns(text) <= limit {
		return text
	}
	used := 0
	for i, c := range text {
		if used += columns(string(c)); used > limit-len("...") {
			return text[:i] + "..."[:max(0, min(limit, 3))]
		}
	}
	return text
}

// wrap breaks text at spaces. It keeps the text's own lines and their indentation, and splits no word.
func wrap(text string, limit int) []string {
	var lines []string
	for given := range strings.SplitSeq(strings.ReplaceAll(strings.TrimRight(text, "\n"), "\t", "    "), "\n") {
		body := strings.TrimLeft(given, " ")
		indent := given[:len(given)-len(body)]
		words := strings.Split(body, " ")
		line := indent + words[0]
		for _, word := range words[1:] {
			if word != "" && columns(line)+1+columns(word) > limit {
				lines, line = append(lines, strings.TrimRight(line, " ")), indent+word
			} else {
				line += " " + word
			}
		}
		lines = append(lines, strings.TrimRight(line, " "))
	}
	return lines
}

// some returns the first items, up to a limit.
func some[T any](items []T, limit int) []T { return items[:min(len(items), limit)] }

// listSome joins the first few of total items.
func listSome(items []string, total int) string {
	list := strings.Join(items, ", ")
	if total > len(items) {
		list += fmt.Sprintf(" and %d more", total-len(items))
	}
	return list
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// brief rounds a duration to what a reader cares about.
func brief(d time.Duration) string {
	switch {
	case d < 10*time.Second:
		return fmt.Sprintf("%.2fs", d.Seconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}
