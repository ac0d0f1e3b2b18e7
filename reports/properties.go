package reports

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/model/result"
)

var requirements = map[result.Property]string{
	result.Converges:        "It meets its expectations in time, and neither stalls nor crashes",
	result.OrderIndependent: "Neither order, history nor a fault changes where it ends",
	result.RestartSafe:      "A restart changes nothing",
	result.WritesStop:       "Its writes stop",
	result.NoLeaks:          "Nothing is left behind",
	result.RoleSuffices:     "Its role allows what it needs",
	result.HonestStatus:     "It reports ready only once its workloads are",
}

var whyUnchecked = map[result.Unchecked]string{
	result.NoBaseline:     "no other run to compare with",
	result.BaselineFailed: "the baseline failed",
	result.NotRestarted:   "no restart was tried",
	result.NoRole:         "it has no role of its own",
	result.NoOutage:       "no fault kept a new child from working",
	result.BrokeOff:       "the run broke off",
	result.Noted:          "left to a note",
	result.NotJudged:      "the run was not judged",
}

// reasonsOf says why a property was not checked, the commonest reason first.
func reasonsOf(t result.Tally) string {
	reasons := slices.SortedFunc(maps.Keys(t.Reasons), func(a, b result.Unchecked) int {
		return cmp.Or(t.Reasons[b]-t.Reasons[a], cmp.Compare(a, b))
	})
	var texts []string
	for _, reason := range reasons {
		text := cmp.Or(whyUnchecked[reason], string(reason))
		if len(reasons) > 1 {
			text = fmt.Sprintf("%d: %s", t.Reasons[reason], text)
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, "; ")
}

func (p printer) properties(tallies []result.Tally) {
	if len(tallies) > 0 {
		p.line(p.paint(bold, fmt.Sprintf("%-19s %5s %9s %12s", "Runs, by property:", "held", "violated", "not checked")))
	}
	for _, t := range tallies {
		row := fmt.Sprintf("  %-17s %5d %9d %12d", oneLine(string(t.Property)), t.Held, t.Violated, t.NotChecked)
		if why := oneLine(reasonsOf(t)); why != "" {
			row = clip(row+"  "+why, p.width)
		}
		p.line(row)
	}
}

// uncomparedOf lists the fields that were never compared, each with the rule that left it out.
func uncomparedOf(r *result.Report) (fields []string) {
	for _, u := range r.Uncompared {
		fields = append(fields, strings.TrimSpace(u.Object+" "+u.Field)+" ("+u.Rule+")")
	}
	return fields
}
