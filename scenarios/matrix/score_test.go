package matrix_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/fixtures/operator"
	"github.com/reconverge/reconverge/internal/model/result"
)

// The ways in which a verdict can be wrong.
const (
	miss         = "miss"
	falseAlarm   = "false alarm"
	wrongClass   = "wrong class"
	wrongTrigger = "wrong trigger"
	wrongCount   = "wrong count"
	inconclusive = "inconclusive"
)

type mistake struct{ sort, detail string }

func (m mistake) String() string { return m.sort + ": " + m.detail }

// score holds a report's findings against the defects that the operator had. Notes are neither findings nor alarms.
func score(defects []operator.Defect, report *result.Report) (mistakes []mistake) {
	add := func(sort, format string, args ...any) {
		mistakes = append(mistakes, mistake{sort, fmt.Sprintf(format, args...)})
	}
	spare, unmatched := slices.Clone(report.Findings), slices.Clone(defects)
	// The best fits are paired first.
	for _, least := range []int{3, 2, 1} {
		unmatched = slices.DeleteFunc(unmatched, func(d operator.Defect) bool {
			i := slices.IndexFunc(spare, func(f result.Finding) bool { return fit(d, f) >= least })
			if i < 0 {
				return false
			}
			if f := spare[i]; !hasClass(d, f) {
				add(wrongClass, "%s is %s, not %s", d.Name, d.Class, f.Class)
			} else if !hasTrigger(d, f) {
				add(wrongTrigger, "%s has the trigger %q, not %q", d.Name, d.Trigger, f.Triggers)
			}
			spare = slices.Delete(spare, i, i+1)
			return true
		})
	}
	for _, d := range unmatched {
		if slices.ContainsFunc(report.Findings, func(f result.Finding) bool { return fit(d, f) > 0 }) {
			add(wrongCount, "%s shares a finding with another defect", d.Name)
		} else {
			add(miss, "no finding says %q of %s (its run was made: %t)", d.Says, d.Name, made(report, d.Run))
		}
	}
	for _, f := range spare {
		if slices.ContainsFunc(defects, func(d operator.Defect) bool { return fit(d, f) > 0 || hasTrigger(d, f) }) {
			add(wrongCount, "%s is a further finding of one defect", f.ID)
		} else {
			add(falseAlarm, "%s fits no defect", f.ID)
		}
	}
	if len(report.Findings) == 0 && report.ExitStatus() != result.ExitPassed || report.Summary.Inconclusive > 0 {
		add(inconclusive, "not every run was judged")
	}
	return mistakes
}

// fit is 0 if the finding is not about the defect's effect. Otherwise it is 1, and 1 more each for the class and the trigger.
func fit(d operator.Defect, f result.Finding) int {
	if !regexp.MustCompile(d.Says).MatchString(fmt.Sprint(f.Message, " ", f.Object, " ", f.Differences)) {
		return 0
	}
	points := 1
	for _, right := range []bool{hasClass(d, f), hasTrigger(d, f)} {
		if right {
			points++
		}
	}
	return points
}

func hasClass(d operator.Defect, f result.Finding) bool { return string(f.Class) == d.Class }

func hasTrigger(d operator.Defect, f result.Finding) bool {
	return slices.ContainsFunc(f.Triggers, func(trigger string) bool { return matches(d.Trigger, trigger) })
}

// tally sums up the cases.
type tally struct {
	mu                                    sync.Mutex
	cases, wrong, harmless, defects, runs int
	sorts                                 map[string]int
	// listed has a line for each mistake, by the number of its case.
	listed map[int][]string
}

var totals = tally{sorts: map[string]int{}, listed: map[int][]string{}}

func (t *tally) add(c testCase, report *result.Report, mistakes []mistake) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cases++
	t.defects += len(c.defects)
	t.runs += len(report.Runs)
	if len(c.defects) == 0 {
		t.harmless++
	}
	if len(mistakes) > 0 {
		t.wrong++
	}
	for _, m := range mistakes {
		t.sorts[m.sort]++
		t.listed[c.number] = append(t.listed[c.number], fmt.Sprintf("%s\n  %s\n", c, m))
	}
}

func (t *tally) String() string {
	if t.cases == 0 {
		return ""
	}
	var text strings.Builder
	fmt.Fprintf(&text, "\n%d of %d cases were judged wrongly. They had %d defects and %d runs; %d had habits alone.\n", t.wrong, t.cases, t.defects, t.runs, t.harmless)
	for _, sort := range []string{miss, wrongClass, wrongTrigger, wrongCount} {
		fmt.Fprintf(&text, "  %-14s %3d in %d defects\n", sort, t.sorts[sort], t.defects)
	}
	for _, sort := range []string{falseAlarm, inconclusive} {
		fmt.Fprintf(&text, "  %-14s %3d in %d cases\n", sort, t.sorts[sort], t.cases)
	}
	for _, number := range slices.Sorted(maps.Keys(t.listed)) {
		text.WriteString(strings.Join(t.listed[number], ""))
	}
	return text.String()
}

var _ = Describe("Scoring", Label("sample"), func() {
	memory := result.Finding{Class: result.Wedged, Triggers: []string{"Widget changed"}, Message: "data.memoryBytes is old"}
	message := result.Finding{Class: result.Wedged, Triggers: []string{"Widget changed"}, Message: "status.message is old"}
	both := result.Finding{Class: result.Wedged, Triggers: []string{"Widget changed"}, Message: "data.memoryBytes and status.message are old"}

	DescribeTable("holds findings against two defects", func(findings []result.Finding, want ...string) {
		var sorts []string
		for _, m := range score([]operator.Defect{defectNamed("memory-set-once"), defectNamed("message-set-once")}, &result.Report{Findings: findings}) {
			sorts = append(sorts, m.sort)
		}
		Expect(sorts).To(ConsistOf(want))
	},
		Entry("both found", []result.Finding{message, memory}),
		Entry("one found", []result.Finding{memory}, miss),
		Entry("both in one", []result.Finding{both}, wrongCount),
		Entry("one found twice", []result.Finding{memory, message, memory}, wrongCount),
		Entry("something else too", []result.Finding{memory, message, {Class: result.Crash}}, falseAlarm),
		Entry("another class", []result.Finding{memory, {Class: result.Slow, Triggers: message.Triggers, Message: message.Message}}, wrongClass),
		Entry("another trigger", []result.Finding{memory, {Class: result.Wedged, Triggers: []string{"Restart"}, Message: message.Message}}, wrongTrigger),
	)
})
