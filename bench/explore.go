//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/proc"
)

// exploration is a controller with its manifests.
type exploration struct {
	name              string
	inputs, arguments string
	faulty            bool
}

const (
	today = "bin/reconverge"

	referenceInputs = "--crds controller/config/crd --crds fixtures/crds --manifests fixtures/apikey"
	statefulInputs  = "--crds fixtures/operator/config/crds.yaml --manifests fixtures/operator/config/stateful/samples.yaml " +
		"--updates fixtures/operator/config/stateful/updates.yaml"
)

var explorations = []exploration{
	{"reference", referenceInputs, "bin/apikey-controller", false},
	{"reference, no Secret watch", referenceInputs, "bin/apikey-specimen no-secret-watch", true},
	{"stateful", statefulInputs, "bin/operator --stateful", false},
	{"stateful, no Secret watch", statefulInputs, "bin/operator --stateful --defects=no-secret-watch", true},
}

// baselineFamilies are those that both programs plan alike. Races decide a few of their runs, so IDs cannot choose them.
var baselineFamilies = []string{"orders", "changes", "down", "relist", "error", "kill", "hold"}

// explored is what one program took over an exploration.
type explored struct {
	cost
	// runs are the IDs of those that were made.
	runs         []string
	firstFinding time.Duration
}

func (e explored) perRun() float64 { return e.wall.Seconds() / float64(len(e.runs)) }

// compareExplorations has a baseline, and then today's program, make the same families of runs.
func compareExplorations(ctx context.Context, w io.Writer, baseline string, only *regexp.Regexp) error {
	fmt.Fprintln(w, "| Exploration | Program | Runs | Of those, in both | Time | × baseline, a run | First finding | CPU seconds | Of those, kube-apiserver | Harness |")
	fmt.Fprintln(w, "|---|---|---|---|---|---|---|---|---|---|")
	for _, e := range explorations {
		if !only.MatchString(e.name) {
			continue
		}
		before, err := e.measure(ctx, baseline, baselineFamilies...)
		if err != nil {
			return err
		}
		after, err := e.measure(ctx, today, baselineFamilies...)
		if err != nil {
			return err
		}
		before.print(w, e.name, "baseline", after, 1)
		after.print(w, "", "today", before, after.perRun()/before.perRun())
	}
	return nil
}

func (e exploration) measure(ctx context.Context, program string, only ...string) (got explored, err error) {
	out, err := proc.TempDir("bench")
	if err != nil {
		return got, err
	}
	args := append([]string{program, "explore", "--out", out}, strings.Fields(e.inputs)...)
	for _, family := range only {
		args = append(args, "--only="+family)
	}
	c, began := command{args: slices.Concat(args, []string{"--"}, strings.Fields(e.arguments))}, time.Now()
	if e.faulty {
		c.status = result.ExitFindings
	}
	got.cost, err = measure(ctx, [][]command{{c}}, func(line string) {
		if got.firstFinding == 0 && strings.Contains(line, string(result.LostTrigger)) {
			got.firstFinding = time.Since(began)
		}
	})
	if err != nil {
		return got, err
	}
	content, err := os.ReadFile(filepath.Join(out, "report.json"))
	if err != nil {
		return got, err
	}
	var report struct{ Runs []struct{ ID string } }
	err = json.Unmarshal(content, &report)
	for _, run := range report.Runs {
		got.runs = append(got.runs, run.ID)
	}
	log.Printf("%s, by %s: %d runs in %s", e.name, program, len(got.runs), got.wall.Round(time.Second))
	return got, err
}

func (e explored) print(w io.Writer, name, program string, other explored, ratio float64) {
	both := sets.New(e.runs...).Intersection(sets.New(other.runs...)).Len()
	finding := ""
	if e.firstFinding > 0 {
		finding = e.firstFinding.Round(time.Second).String()
	}
	fmt.Fprintf(w, "| %s | %s | %d | %d | %s | %.2f | %s | %.0f | %.0f | %.0f |\n", name, program, len(e.runs), both, e.wall.Round(time.Second), ratio, finding, e.cpu.Seconds(),
		e.cpuOf(func(program string) bool { return program == "kube-apiserver" }), e.cpuOf(func(program string) bool { return harnesses[program] }))
}
