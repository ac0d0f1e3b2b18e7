package matrix_test

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/fixtures/operator"
	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/reports"
)

const (
	program  = "bin/operator"
	config   = "fixtures/operator/config/"
	testdata = "scenarios/matrix/testdata/"
)

// trial is what one spec works with.
type trial struct {
	Gomega
	ctx context.Context
	// out is a folder of its own.
	out string
	// log describes its invocations, for when it fails.
	log         strings.Builder
	invocations int
}

// invocation is one use of the harness on the operator.
type invocation struct {
	// habits and defects have commas between them.
	habits, defects string
	args            []string
	// previous is the program to upgrade from, if any.
	previous        string
	previousInstall scenario.Objects
	compare         scenario.Compare
	// adjust has the last word on the options.
	adjust func(*campaign.Options)

	// For an exploration: the manifests, if not the samples, and the runs to make beside the reference run.
	manifests string
	runs      []operator.Run
	// stateful and minimal take other samples, and shape has the last word on what all runs share.
	stateful, minimal bool
	shape             func(*scenario.Spec)
}

func (i invocation) options() campaign.Options {
	options := campaign.Options{
		Launcher: subject.Command{Args: append([]string{program, "--habits=" + i.habits, "--defects=" + i.defects}, i.args...), Previous: i.previous},
		Pool:     pool, Jobs: 3, Seed: 1, Within: 3 * time.Second, Horizon: 3 * time.Second,
		Only: func(run plan.Run) bool {
			return slices.ContainsFunc(i.runs, func(r operator.Run) bool { return matches(r.Order, run.Order) && isFault(r.Fault, run.Fault) })
		},
		Bases: func(run plan.Run) bool {
			return slices.ContainsFunc(i.runs, func(r operator.Run) bool { return r.Fault != "" && matches(r.Order, run.Order) })
		},
	}
	if i.adjust != nil {
		i.adjust(&options)
	}
	return options
}

// isFault allows for a habit that puts the request off.
func isFault(pattern, fault string) bool { return matches(pattern+"( by a timer)?", fault) }

func matches(pattern, text string) bool {
	return regexp.MustCompile("^(?:" + pattern + ")$").MatchString(text)
}

func (t *trial) objects(path string) scenario.Objects {
	objects, err := scenariofile.LoadObjects(path)
	t.Expect(err).NotTo(HaveOccurred())
	return objects
}

// explore does what reconverge explore does.
func (t *trial) explore(i invocation) *result.Report {
	manifests, updates := t.objects(config+"samples"), t.objects(config+"updates.yaml")
	if i.manifests != "" {
		manifests, updates = t.objects(testdata+"manifests/"+i.manifests), nil
	}
	if i.stateful {
		manifests, updates = t.objects(config+"stateful/samples.yaml"), t.objects(config+"stateful/updates.yaml")
	}
	if i.minimal {
		manifests, updates = t.objects(config+"minimal.yaml"), nil
	}
	spec := scenario.Spec{CRDs: t.objects(config + "crds.yaml"), Workloads: scenario.WorkloadsReady, Compare: i.compare}
	if i.shape != nil {
		i.shape(&spec)
	}
	options := i.options()
	exploration, err := plan.NewExploration(spec, manifests, updates, options.Seed)
	t.Expect(err).NotTo(HaveOccurred())
	if i.previous != "" {
		exploration = exploration.WithUpgrade(i.previousInstall)
	}
	return t.record(campaign.Explore(t.ctx, exploration, options))
}

// run does what reconverge run does with a scenario in testdata.
func (t *trial) run(file string, i invocation) *result.Report { return t.runFile(testdata+file, i) }

func (t *trial) runFile(path string, i invocation) *result.Report {
	scenarios, err := scenariofile.Load(path)
	t.Expect(err).NotTo(HaveOccurred())
	compare := &scenarios[0].Spec.Compare
	compare.Ignore, compare.Rules = append(compare.Ignore, i.compare.Ignore...), i.compare.Rules
	options := i.options()
	options.Only, options.Bases = nil, nil
	return t.record(campaign.Run(t.ctx, scenarios, options))
}

// latest is the folder with the reports of the latest invocation.
func (t *trial) latest() string { return filepath.Join(t.out, strconv.Itoa(t.invocations)) }

func (t *trial) record(report *result.Report, err error) *result.Report {
	t.invocations++
	t.Expect(reports.Write(t.latest(), report)).To(Succeed())
	fmt.Fprintf(&t.log, "\n%s\n  exit status %d after %d runs; reports in %s\n", report.Subject, report.ExitStatus(), len(report.Runs), t.latest())
	for _, finding := range report.Findings {
		fmt.Fprintf(&t.log, "  finding %s, triggers %q, runs %q\n    %s\n", finding.ID, finding.Triggers, finding.Runs, finding.Message)
	}
	for _, note := range report.Notes {
		fmt.Fprintf(&t.log, "  note %s, rule %q, runs %q\n    %s\n", note.ID, note.Rule, note.Runs, note.Message)
	}
	for _, run := range slices.Concat(report.Runs, report.LeftOut) {
		if run.Outcome == result.Inconclusive || run.Outcome == result.Skipped {
			fmt.Fprintf(&t.log, "  %s: %s: %s\n", run.Outcome, run.ID, run.Message)
		}
	}
	t.Expect(err).NotTo(HaveOccurred())
	// Traces would drown the output of a failed assertion.
	for _, findings := range [][]result.Finding{report.Findings, report.Notes, report.Accepted} {
		for i := range findings {
			findings[i].Failing, findings[i].Passing, findings[i].ReplayFile = nil, nil, nil
		}
	}
	return report
}

func defectNamed(name string) operator.Defect {
	return operator.Defects[slices.IndexFunc(operator.Defects, func(d operator.Defect) bool { return d.Name == name })]
}

// runsOf returns the runs that show the named defects.
func runsOf(defects string) (runs []operator.Run) {
	for name := range strings.SplitSeq(defects, ",") {
		runs = append(runs, defectNamed(name).Run)
	}
	return runs
}

// showing returns the invocation that explores just what shows the defects.
func showing(defects string) invocation { return invocation{defects: defects, runs: runsOf(defects)} }

// made reports whether a report has a verdict on such a run.
func made(report *result.Report, wanted operator.Run) bool {
	return slices.ContainsFunc(report.Runs, func(run result.Run) bool { return matches(wanted.Order, run.Order) && isFault(wanted.Fault, run.Fault) })
}
