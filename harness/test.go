package harness

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/subject/simulation"
	"github.com/reconverge/reconverge/reports"
)

// test carries out a job, and tells the test last, because Ginkgo's Errorf does not return.
func (s Suite) test(t T, prepare func() (job, error)) Report {
	t.Helper()
	report, err := s.carryOut(t, prepare)
	if err != nil {
		t.Errorf("reconverge: %s", reports.Printable(err.Error()))
		return Report{}
	}
	text, err := s.publish(t, report)
	switch {
	case err != nil:
		t.Errorf("%s\nreconverge: %v", text, err)
	case report.ExitStatus() != result.ExitPassed:
		t.Errorf("%s", text)
	default:
		t.Logf("%s", text)
	}
	return reportOf(report)
}

func (s Suite) carryOut(t T, prepare func() (job, error)) (*result.Report, error) {
	switch {
	case s.Setup == nil:
		return nil, errors.New("Suite.Setup is nil: give it the function that adds your controllers to a manager")
	case s.Within < 0 || s.Schedules < 0:
		return nil, errors.New("Suite.Within and Suite.Schedules cannot be negative")
	case s.MinCoverage < 0 || s.MinCoverage > 100:
		return nil, errors.New("Suite.MinCoverage must be a percentage from 0 to 100")
	}
	j, err := prepare()
	if err != nil {
		return nil, err
	}
	launcher := &simulation.Launcher{Setup: s.Setup, Scheme: s.Scheme, Configure: s.Configure, RealTime: s.RealTime || j.needsRealTime}
	if launcher.RealTime && s.Schedules > 0 {
		return nil, errors.New("schedules cannot be imposed in real time: set Suite.Schedules to 0")
	}
	report, err := j.carry(t.Context(), campaign.Options{
		Launcher: launcher, Pool: servers(), Jobs: jobs(launcher.RealTime),
		Seed: s.Seed, Within: s.Within, Schedules: s.Schedules, CachedLookupsFail: s.CachedLookupsFail, Accept: s.Accept,
	})
	report.Inputs, report.MinCoverage = j.inputs, s.MinCoverage
	return report, cmp.Or(launcher.Unfit(), err)
}

var notInFileNames = regexp.MustCompile(`[^\pL\pN_]+`)

// publish writes the report's files, and returns its text.
func (s Suite) publish(t T, report *result.Report) (_ string, err error) {
	const maxName = 100
	name := []rune(strings.Trim(notInFileNames.ReplaceAllString(t.Name(), "-"), "-"))
	dir := filepath.Join(s.Out, string(name[max(0, len(name)-maxName):]))
	if s.Out != "" {
		err = reports.Write(dir, report)
	}
	text := &strings.Builder{}
	text.WriteString("\n")
	reports.Print(text, report, "")
	switch {
	case s.Out != "" && err == nil:
		fmt.Fprintf(text, "Report: %s\n", filepath.Join(dir, "report.html"))
		for _, finding := range report.Findings {
			fmt.Fprintf(text, "Replay: suite.RunFiles(t, %q)\n", filepath.Join(dir, finding.Replay))
		}
	case s.Out == "" && len(report.Findings) > 0:
		text.WriteString("Set Suite.Out to get timelines and replay files.\n")
	}
	return text.String(), err
}
