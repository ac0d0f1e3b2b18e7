package reports_test

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/reports"
)

// A fake clock needs a test of its own, which Ginkgo does not give.
func TestProgressInALogHasALineFromTimeToTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := gbytes.NewBuffer()
		progress := reports.NewProgress(out)
		progress.Planned(45)
		progress.Phase("running")
		time.Sleep(time.Second)
		for range 20 {
			progress.Finished(result.Run{Outcome: result.Passed})
			time.Sleep(2 * time.Second)
		}
		progress.Close()
		time.Sleep(time.Minute)
		NewWithT(t).Expect(string(out.Contents())).To(MatchRegexp(`^\[15s\] [78]/45 runs  running\n\[30s\] 15/45 runs, about 1m0s left  running\n$`))
	})
}
