package judge

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/judge/redact"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
)

// gap is one way in which a state is wrong, in words that are safe to report.
type gap struct {
	object           object.Key
	field, want, got string
	// symptom is the sentence that says so.
	symptom string
	// rank is lower for a gap that says more.
	rank int
}

// The ranks of gaps.
const (
	rankTerminating = iota
	rankInputCondition
	rankCondition
	rankMissing
	rankExtra
	rankField
)

const (
	maxValueLength = 120
	maxDifferences = 50
)

func (t trial) gapsOfMisses(moment Moment) []gap {
	var gaps []gap
	for _, miss := range moment.Misses {
		g := gap{object: miss.Object, field: miss.Field, want: t.short(miss.Want), got: t.short(miss.Got), rank: rankField}
		obj := moment.State.Objects[miss.Object]
		switch {
		case obj != nil && obj.GetDeletionTimestamp() != nil:
			g.field, g.symptom = state.Terminating, t.terminating(miss.Object, moment.State)
		case miss.Expectation.Condition != nil && strings.Contains(miss.Field, "conditions") && obj != nil && !strings.Contains(miss.Got, "eneration"):
			g.symptom = t.stays(miss.Object, moment.State)
		case miss.Field == "" || miss.Field == "cel":
			g.symptom = fmt.Sprintf("%s: expected %s, but got %s.", miss.Object, g.want, cmp.Or(g.got, "nothing"))
		default:
			g.symptom = g.describeField()
		}
		gaps = append(gaps, g)
	}
	return gaps
}

func (t trial) gapsOfDifferences(differences []state.Difference, got, want state.State) []gap {
	var gaps []gap
	for _, d := range differences {
		g := gap{object: d.Object, field: d.Field, want: t.short(d.Want), got: t.short(d.Got), rank: rankField}
		if d.Object.IsCore("Secret") && strings.HasPrefix(d.Field, "data.") {
			g.want, g.got = hidden(d.Want, redact.Mask), hidden(d.Got, "[redacted, different]")
		}
		summariesDiffer := object.Summary(got.Objects[d.Object]) != object.Summary(want.Objects[d.Object])
		switch {
		case d.Field == state.Terminating && d.Extra():
			g.rank, g.symptom = rankTerminating, t.terminating(d.Object, got)
		case strings.HasPrefix(d.Field, "status.conditions") && summariesDiffer:
			g.rank, g.symptom = rankCondition, t.stays(d.Object, got)
			if t.isInput(d.Object) {
				g.rank = rankInputCondition
			}
		case d.Field == "" && d.Missing():
			g.rank, g.symptom = rankMissing, fmt.Sprintf("%s is missing.", d.Alias)
		case d.Field == "":
			g.rank, g.symptom = rankExtra, fmt.Sprintf("%s is there, and should not be.", d.Object)
		default:
			g.symptom = g.describeField()
		}
		gaps = append(gaps, g)
	}
	slices.SortStableFunc(gaps, func(a, b gap) int { return a.rank - b.rank })
	return gaps
}

func (t trial) stays(key object.Key, s state.State) string {
	if summary := object.Summary(s.Objects[key]); summary != "" {
		return fmt.Sprintf("%s stays %s.", key, t.short(summary))
	}
	return fmt.Sprintf("%s stays without any condition.", key)
}

func (t trial) terminating(key object.Key, s state.State) string {
	return fmt.Sprintf("%s stays terminating, held by %s.", key, cmp.Or(strings.Join(s.Objects[key].GetFinalizers(), ", "), "its contents"))
}

func (g gap) describeField() string {
	switch {
	case g.got == "":
		return fmt.Sprintf("%s lacks %s, which should be %s.", g.object, g.field, g.want)
	case g.want == "":
		return fmt.Sprintf("%s keeps %s, which should be gone.", g.object, g.field)
	case g.want == redact.Mask:
		return fmt.Sprintf("%s has the wrong value in %s.", g.object, g.field)
	}
	return fmt.Sprintf("%s has %s %s, which should be %s.", g.object, g.field, g.got, g.want)
}

var listIndex = regexp.MustCompile(`\[.*`)

// aspect names the part of the object that is wrong, loosely enough to be the same in every run.
func (g gap) aspect() string {
	switch {
	case g.field == state.Terminating:
		return "terminating"
	case g.rank == rankMissing:
		return "missing"
	case g.rank == rankExtra:
		return "left over"
	}
	parts := strings.SplitN(listIndex.ReplaceAllString(g.field, ""), ".", 3)
	return strings.Join(parts[:min(2, len(parts))], ".")
}

// short masks before it cuts, so that no part of a Secret value is left.
func (t trial) short(value string) string {
	runes := []rune(t.mask.Replace(value))
	if len(runes) > maxValueLength {
		return string(runes[:maxValueLength]) + "…"
	}
	return string(runes)
}

func hidden(value, mask string) string {
	if value == "" {
		return ""
	}
	return mask
}

func reported(gaps []gap) []result.Difference {
	var differences []result.Difference
	for _, g := range gaps[:min(len(gaps), maxDifferences)] {
		differences = append(differences, result.Difference{Object: g.object.Path(), Field: g.field, Want: g.want, Got: g.got})
	}
	return differences
}

func (t trial) isInput(key object.Key) bool {
	return slices.ContainsFunc(t.Inputs, func(input Input) bool { return input.Object == key && input.Action == Created })
}
