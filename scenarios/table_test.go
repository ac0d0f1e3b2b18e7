package scenarios_test

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

// table is the summary with which a suite ends. With no rows it prints nothing.
type table struct {
	header []string
	rows   [][]string
	footer string
}

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

func (t *table) String() string {
	if len(t.rows) == 0 {
		return ""
	}
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, cells := range append([][]string{t.header}, t.rows...) {
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	w.Flush()
	return "\n" + text.String() + "\n" + t.footer + "\n\n"
}
