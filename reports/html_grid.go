package reports

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/reconverge/reconverge/internal/model/result"
)

// A grid shows this many rows at first, and opens the rest a page at a time.
const (
	firstRows = 25
	pageRows  = 500
)

// grid is one scenario's runs, by order and by family of fault.
type grid struct {
	Scenario string
	Families []string
	Rows     []*gridRow
	// Count has the number of runs in each state.
	Count map[string]int
	Runs  int
	Open  bool
}

type gridRow struct {
	Order string
	// Cells has the runs of each family.
	Cells   [][]gridRun
	gravity int
}

type gridRun struct {
	result.Run
	// State is the outcome, or else note or accepted.
	State string
	// Card is the number of the finding that the run showed, or 0.
	Card int
	// Also are the others, if it showed several.
	Also []*card
}

type gridPage struct {
	From, To int
	Families []string
	Rows     []*gridRow
}

func newGrids(r *result.Report, cards []*card, dir string) []*grid {
	byID := map[string]*card{}
	for _, c := range slices.Backward(cards) {
		byID[c.ID] = c
	}
	var names []string
	byScenario := map[string][]gridRun{}
	for i, run := range slices.Concat(r.Runs, r.LeftOut) {
		run.Command = runCommand(r, run, dir)
		shown := gridRun{Run: run, State: string(run.Outcome)}
		if own := cardsOf(run, byID); len(own) > 0 {
			c := own[0]
			shown.Card, shown.Also = c.Number, own[1:]
			if run.Outcome == result.Passed && c.Sort != "finding" {
				shown.State = c.Sort
			}
		}
		if i >= len(r.Runs) {
			shown.State = string(result.Skipped)
		}
		if byScenario[run.Scenario] == nil {
			names = append(names, run.Scenario)
		}
		byScenario[run.Scenario] = append(byScenario[run.Scenario], shown)
	}
	var grids []*grid
	for _, name := range names {
		g := newGrid(name, byScenario[name])
		g.Open = len(names) == 1 || g.Rows[0].gravity > 0
		grids = append(grids, g)
	}
	slices.SortStableFunc(grids, func(a, b *grid) int { return b.Rows[0].gravity - a.Rows[0].gravity })
	return grids
}

// cardsOf returns what a run showed in the order of the page, which has findings first.
func cardsOf(run result.Run, byID map[string]*card) (cards []*card) {
	for _, id := range findingsOf(run) {
		if c := byID[id]; c != nil {
			cards = append(cards, c)
		}
	}
	slices.SortFunc(cards, func(a, b *card) int { return a.Number - b.Number })
	return cards
}

var stateGravity = map[string]int{"note": 1, "accepted": 1, string(result.Inconclusive): 2, string(result.Failed): 3}

// newGrid puts the rows that need a look first.
func newGrid(scenario string, runs []gridRun) *grid {
	g := &grid{Scenario: scenario, Runs: len(runs), Count: map[string]int{}}
	for _, run := range runs {
		g.Families = append(g.Families, run.Family)
		g.Count[run.State]++
	}
	slices.Sort(g.Families)
	g.Families = slices.Compact(g.Families)
	byOrder := map[string]*gridRow{}
	for _, run := range runs {
		row := byOrder[run.Order]
		if row == nil {
			row = &gridRow{Order: run.Order, Cells: make([][]gridRun, len(g.Families))}
			byOrder[run.Order], g.Rows = row, append(g.Rows, row)
		}
		column := slices.Index(g.Families, run.Family)
		row.Cells[column] = append(row.Cells[column], run)
		row.gravity = max(row.gravity, stateGravity[run.State])
	}
	slices.SortStableFunc(g.Rows, func(a, b *gridRow) int { return b.gravity - a.gravity })
	return g
}

// Pages splits the rows, so that a browser lays out only those that are asked for.
func (g *grid) Pages() []gridPage {
	var pages []gridPage
	for from, size := 0, firstRows; from < len(g.Rows); from, size = from+size, pageRows {
		to := min(from+size, len(g.Rows))
		pages = append(pages, gridPage{From: from + 1, To: to, Families: g.Families, Rows: g.Rows[from:to]})
	}
	return pages
}

// Mark tells the states apart without colour.
func (r gridRun) Mark() string {
	switch {
	case r.State == string(result.Inconclusive):
		return "?"
	case r.Card > 0:
		return strconv.Itoa(r.Card)
	case r.State == string(result.Failed):
		return "!"
	}
	return ""
}

// Tooltip describes the run.
func (r gridRun) Tooltip() string {
	return strings.Join(append([]string{r.State + ": " + cmp.Or(r.Fault, "no fault")}, r.Fired...), "\nfired: ")
}
