package judge

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/judge/expect"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/redact"
	"github.com/reconverge/reconverge/internal/model/result"
)

// gap is one way in which a state is wrong: a difference, or a missed expectation.
type gap struct {
	state.Difference
	ruling
	direction direction
	// brief says so after the object's kind, and symptom in a whole sentence.
	brief, symptom string
	// rank is lower for a gap that says more.
	rank int
	// stall is the state in which the object stays, if it has stopped short of where it should be.
	stall string
	// missed says that it is an expectation's, and compared that the baseline shows it.
	missed, compared bool
}

// direction is the way in which a gap is wrong. IDs are made of the values, so those may not change.
type direction string

const (
	// Of a field.
	fieldWrong   direction = "has"
	fieldMissing direction = "lacks"
	fieldExtra   direction = "keeps"
	stalled      direction = "stays"
	replaced     direction = "is"
	// Of a whole object.
	objectMissing direction = "is missing"
	objectExtra   direction = "is left behind"
	objectWrong   direction = "is not as expected"
)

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
	// maxValueLength bounds the values that a sentence quotes. A value is never cut here, so that it can still be masked.
	maxValueLength = 120
	maxDifferences = 50
)

func ranked(gaps []gap) []gap {
	slices.SortStableFunc(gaps, func(a, b gap) int { return a.rank - b.rank })
	return gaps
}

func gapsOfMisses(moment Moment) []gap {
	var gaps []gap
	for _, miss := range moment.Misses {
		g := gap{rank: rankField, missed: true}
		g.Alias, g.Object, g.Field, g.Want, g.Got = miss.Object, miss.Object, miss.Field, miss.Want, miss.Got
		switch obj := moment.State.Objects[miss.Object]; {
		case obj != nil && obj.GetDeletionTimestamp() != nil:
			g.Field = state.Terminating
			g.tellTerminating(obj)
		case miss.Expectation.Condition != nil && g.InConditions() && obj != nil && !miss.Stale:
			g.tellProgress(obj, rankInputCondition, true)
		case miss.Field == "":
			g.tellWhole()
		default:
			g.tellField()
		}
		gaps = append(gaps, g)
	}
	for _, lapse := range moment.Lapses {
		gaps = append(gaps, lapse.gap(moment.State))
	}
	return ranked(gaps)
}

func (c comparison) gapOf(d state.Difference, ruled ruling) gap {
	g := gap{Difference: d, ruling: ruled, rank: rankField, compared: !c.withinRun}
	got, want := c.got.Objects[d.Object], c.want.Objects[d.Object]
	switch {
	case d.Field == state.Terminating && d.Extra():
		g.tellTerminating(got)
	case (d.InConditions() || IsProgress(d)) && got != nil && progressOf(got) != progressOf(want):
		rank := rankCondition
		if c.isInput(d.Object) {
			rank = rankInputCondition
		}
		g.tellProgress(got, rank, c.Health.isStall(got, want))
	case d.Field == "" && d.Missing():
		g.direction, g.brief = objectMissing, "is missing"
		g.rank, g.symptom = rankMissing, fmt.Sprintf("%s is missing.", d.Alias)
	case d.Field == "":
		g.direction, g.brief = objectExtra, "is left behind"
		g.rank, g.symptom = rankExtra, fmt.Sprintf("%s is there, and should not be.", d.Object)
	default:
		g.tellField()
	}
	return g
}

func (g *gap) tellTerminating(obj *unstructured.Unstructured) {
	holders := cmp.Or(strings.Join(obj.GetFinalizers(), ", "), "its contents")
	g.rank, g.direction, g.brief, g.stall = rankTerminating, stalled, "stays terminating", "terminating "+holders
	g.symptom = fmt.Sprintf("%s stays terminating, held by %s.", g.Object, holders)
}

func (g *gap) tellProgress(obj *unstructured.Unstructured, rank int, isStall bool) {
	progress := cmp.Or(progressOf(obj), "without any condition")
	g.rank, g.brief, g.symptom = rank, "stays "+progress, fmt.Sprintf("%s stays %s.", g.Object, progress)
	if g.direction = stalled; isStall {
		g.stall = strings.Join(slices.Sorted(strings.SplitSeq(progress, ", ")), ", ")
	}
}

func (g *gap) tellWhole() {
	g.symptom = fmt.Sprintf("%s: expected %s, but got %s.", g.Object, g.Want, cmp.Or(g.Got, "nothing"))
	switch {
	case g.Got == expect.Absent:
		g.direction, g.brief = objectMissing, "is missing"
	case g.Want == expect.Absent:
		g.direction, g.brief = objectExtra, "is left behind"
	default:
		g.direction, g.brief = objectWrong, "is not as expected"
	}
}

func (g *gap) tellField() {
	want, got := g.shown()
	quotable := want != redact.Mask && max(len(want), len(got)) <= maxValueLength && !strings.Contains(want+got, "\n")
	switch {
	case g.Field == state.UID:
		g.direction, g.brief = replaced, "is created anew"
	case g.Missing():
		g.direction, g.brief = fieldMissing, "lacks "+g.Field
	case g.Extra():
		g.direction, g.brief = fieldExtra, "keeps "+g.Field
	default:
		g.direction, g.brief = fieldWrong, "has the wrong value in "+g.Field
	}
	switch g.symptom = fmt.Sprintf("%s %s.", g.Object, g.brief); {
	case g.Extra():
		g.symptom = fmt.Sprintf("%s keeps %s, which should be gone.", g.Object, g.Field)
	case !quotable || g.Field == state.UID:
	case g.Missing():
		g.symptom = fmt.Sprintf("%s lacks %s, which should be %s.", g.Object, g.Field, want)
	default:
		g.symptom = fmt.Sprintf("%s has %s %s, which should be %s.", g.Object, g.Field, got, want)
	}
}

// shown returns the two values, but for those of a Secret.
func (g gap) shown() (want, got string) {
	if g.missed || !g.Object.IsCore("Secret") || !strings.HasPrefix(g.Field, "data.") {
		return g.Want, g.Got
	}
	if !g.Extra() {
		want = redact.Mask
	}
	if !g.Missing() {
		got = "[redacted, different]"
	}
	return want, got
}

var listIndex = regexp.MustCompile(`\[.*`)

// aspect names the part of the object that is wrong, such as data.size or spec.template.
func (g gap) aspect() string {
	switch {
	case g.Field == state.Terminating:
		return "terminating"
	case g.rank == rankMissing:
		return "missing"
	case g.rank == rankExtra:
		return "left over"
	}
	parts := strings.SplitN(listIndex.ReplaceAllString(g.Field, ""), ".", 3)
	return strings.Join(parts[:min(2, len(parts))], ".")
}

// key is the kind, the field and the direction: what an ID knows of a gap. Of a value's parts it knows only the value.
func (g gap) key() string {
	if whole := g.Whole(); whole != g.Field && !g.missed {
		return g.Object.Kind + " " + whole + " " + string(fieldWrong)
	}
	return g.Object.Kind + " " + g.Field + " " + string(g.direction)
}

// section is the part of an object that one write usually sets.
func (g gap) section() string {
	if strings.HasPrefix(g.Field, "data.") {
		return g.Object.Kind + " data"
	}
	return g.Object.Kind + " " + g.aspect()
}

func reported(gaps []gap) []result.Difference {
	var differences []result.Difference
	for _, g := range gaps {
		if len(differences) == maxDifferences {
			break
		}
		if !slices.ContainsFunc(gaps, g.isImpliedBy) {
			want, got := g.shown()
			differences = append(differences, result.Difference{Object: g.Object.Path(), Field: g.Field, Want: want, Got: got})
		}
	}
	return differences
}

// isImpliedBy reports whether g is a mere detail of a condition that other shows to be absent on one side.
func (g gap) isImpliedBy(other gap) bool {
	condition, isStatus := strings.CutSuffix(other.Field, ".status")
	if !isStatus || g.Object != other.Object || !other.InConditions() || !other.Missing() && !other.Extra() {
		return false
	}
	return g.Field == condition+".type" || g.Field == condition+".observedGeneration"
}

// symptoms tells the first few gaps. What follows from a stall is left to the list of differences.
func symptoms(gaps []gap) string {
	const maxTold = 4
	var told []string
	for _, g := range gaps {
		if !slices.Contains(told, g.symptom) && (g.rank == gaps[0].rank || gaps[0].rank > rankCondition || g.missed || !g.InStatus()) {
			told = append(told, g.symptom)
		}
	}
	if more := len(told) - maxTold; more > 0 {
		told = append(told[:maxTold], fmt.Sprintf("%d more like that are among the differences.", more))
	}
	return sentences(told...)
}

func (g gap) isAt(other gap) bool {
	sameObject := g.Object == other.Object || g.Alias == other.Alias && g.Alias != object.Key{}
	return sameObject && g.Field == other.Field
}

func isAmong(gaps []gap) func(gap) bool {
	return func(g gap) bool { return slices.ContainsFunc(gaps, g.isAt) }
}

// partition returns the gaps that match, and the rest.
func partition(gaps []gap, match func(gap) bool) (matching, rest []gap) {
	for _, g := range gaps {
		if match(g) {
			matching = append(matching, g)
		} else {
			rest = append(rest, g)
		}
	}
	return matching, rest
}
