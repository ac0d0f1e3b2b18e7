package matrix_test

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/fixtures/operator"
	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/plan"
)

// The matrix makes a few runs of each case, so its live controllers have little past. These make every fault.
var _ = Describe("Live runs find all that cold ones do", Label("soak", "live"), func() {
	itAhead("with as many defects behind faults as go together", func(t *trial) {
		var defects []operator.Defect
		var names []string
		for _, d := range operator.Defects {
			clashes := slices.ContainsFunc(defects, func(other operator.Defect) bool { return !bothShow(d, other) })
			if d.Run.Fault != "" && !d.Pervasive && !d.SpoilsTime && result.Class(d.Class) != result.Slow && !clashes {
				defects, names = append(defects, d), append(names, d.Name)
			}
		}
		explore := func(cold bool) (ids []string, runs map[string]result.Run) {
			report := t.explore(invocation{defects: strings.Join(names, ","), adjust: func(options *campaign.Options) {
				options.Bases, options.Cold = nil, cold
				options.Only = func(run plan.Run) bool {
					return slices.Contains([]string{"error", "kill", "hold", "down", "relist"}, run.CoverageFamily())
				}
				setDeadline(options)
			}})
			runs = map[string]result.Run{}
			for _, run := range report.Runs {
				runs[run.ID] = run
			}
			for _, finding := range report.Findings {
				ids = append(ids, finding.IDs()...)
			}
			return ids, runs
		}
		got, screened := explore(false)
		want, cold := explore(true)

		var live, failing int
		var hidden []string
		for id, run := range screened {
			if other, inBoth := cold[id]; inBoth && run.Live {
				live++
				if other.Outcome == result.Failed && run.Outcome == result.Passed {
					hidden = append(hidden, id)
				}
			}
			if cold[id].Outcome == result.Failed {
				failing++
			}
		}
		fmt.Printf("\n%d defects, %d findings. Of %d runs, %d were live and %d fail cold. Those that passed live all the same: %q\n",
			len(defects), len(want), len(screened), live, failing, hidden)
		t.Expect(live).To(BeNumerically(">", len(screened)/2))
		t.Expect(got).To(And(Not(BeEmpty()), ConsistOf(want)))
	})
})
