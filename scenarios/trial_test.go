package scenarios_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/reports"
)

// verdict is one invocation's report, and what was unexpected in it, if anything.
type verdict struct {
	report   *result.Report
	surprise error
}

// outcome is all that a case showed. What the case does not ask for is nil.
type outcome struct{ subject, twin, subjectReplay, twinReplay *verdict }

func (o outcome) surprises() error {
	var all []error
	for _, v := range []*verdict{o.subject, o.twin, o.subjectReplay, o.twinReplay} {
		if v != nil {
			all = append(all, v.surprise)
		}
	}
	return errors.Join(all...)
}

func (c testCase) String() string { return c.subject.name + " in " + c.scenario }

// try carries out the case, and writes its reports to a folder of its own below out.
func (c testCase) try(ctx context.Context, out string) (o outcome) {
	dir := filepath.Join(out, strings.NewReplacer("specimens/", "", "/", "-", "*", "all").Replace(c.scenario), c.subject.name)
	o.subject, o.twin = c.tryBoth(ctx, c.files(), dir)
	if c.replay && o.subject.surprise == nil {
		replay := filepath.Join(dir, o.subject.report.Findings[0].Replay)
		o.subjectReplay, o.twinReplay = c.tryBoth(ctx, []string{replay}, dir+"-replay")
	}
	return o
}

func (c testCase) files() []string {
	path := func(name string) string { return filepath.Join("scenarios", name+".yaml") }
	// A pattern that is malformed finds nothing, and a report with no run is a surprise.
	files, _ := filepath.Glob(path(c.scenario))
	return slices.DeleteFunc(files, func(file string) bool { return file == path(c.except) })
}

func (c testCase) tryBoth(ctx context.Context, files []string, dir string) (ofSubject, ofTwin *verdict) {
	var running sync.WaitGroup
	if c.twin != nil {
		running.Go(func() { ofTwin = c.invoke(ctx, *c.twin, files, dir+"-twin", passes) })
	}
	check := passes
	if c.class != "" {
		check = c.fails
	}
	ofSubject = c.invoke(ctx, c.subject, files, dir, check)
	running.Wait()
	return ofSubject, ofTwin
}

// invoke does what reconverge run does, on the shared pool.
func (c testCase) invoke(ctx context.Context, p program, files []string, dir string, check func(*result.Report) error) *verdict {
	scenarios, err := scenariofile.Load(files...)
	if err != nil {
		return &verdict{&result.Report{}, err}
	}
	launcher := subject.Command{Args: p.command}
	report, err := campaign.Run(ctx, scenarios, campaign.Options{
		Launcher: launcher, Pool: pool, Seed: 1, Within: c.deadline, Horizon: c.deadline,
	})
	if err = errors.Join(err, reports.Write(dir, report), check(report)); err != nil {
		var printed strings.Builder
		reports.Print(&printed, report, dir)
		err = fmt.Errorf("bin/reconverge run %s -- %s\n%w\n\n%s", strings.Join(files, " "), launcher.Traits().Description, err, &printed)
	}
	return &verdict{report, err}
}

// passes is stricter than the exit status: a note on a correct controller is a false alarm too.
func passes(report *result.Report) error {
	if report.ExitStatus() != result.ExitPassed || report.Summary.Runs == 0 || len(report.Notes) > 0 {
		return errors.New("want every run to pass, with no note")
	}
	return nil
}

func (c testCase) fails(report *result.Report) error {
	if len(report.Findings) != 1 || report.Findings[0].Class != c.class || report.Summary.Inconclusive > 0 {
		return fmt.Errorf("want every run judged, and one finding of class %s", c.class)
	}
	for _, text := range c.says {
		if !strings.Contains(report.Findings[0].Message, text) {
			return fmt.Errorf("want the message to hold %q", text)
		}
	}
	return nil
}
