//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/reconverge/reconverge/internal/cli/export"
	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/testkit/testenv"
)

const (
	scenarioFile = "scenarios/apikey/inputs-in-any-order.yaml"
	// kuttl's cost for an order does not depend on how many follow, so it gets few: two rounds with
	// planes of their own, and enough on a reused plane to spread the cost of starting it.
	casesPerOwnLane, casesPerReusedLane = 2, 6
	kuttlCasesMax                       = 4 * casesPerReusedLane
)

var kuttlWidths = []int{2, 4}

// workbench makes each contender's commands, with their files in one temporary folder.
type workbench struct {
	bin, dir string
	kuttl    string
	kuttlEnv []string
}

func newWorkbench(ctx context.Context) (w workbench, err error) {
	if w.bin, err = filepath.Abs("bin"); err != nil {
		return w, err
	}
	if w.dir, err = proc.TempDir("bench"); err != nil {
		return w, err
	}
	assets, err := os.MkdirTemp(w.dir, "assets")
	if err != nil {
		return w, err
	}
	if w.kuttl, w.kuttlEnv, err = testenv.Kuttl(ctx, ".", assets); err != nil {
		return w, err
	}
	// A first simulation builds its etcd, which is no part of a run's cost.
	warmUp, err := w.simulation(heat{orders: 1})
	if err == nil {
		_, err = measure(ctx, warmUp.lanes, nil)
	}
	return w, err
}

func (h heat) scenario() (*scenario.Scenario, error) {
	loaded, err := scenariofile.Load(scenarioFile)
	if err != nil {
		return nil, err
	}
	loaded[0].Spec.MaxOrders = h.orders
	return loaded[0], nil
}

func (w workbench) controller(h heat) []string {
	if h.faulty {
		return []string{filepath.Join(w.bin, "apikey-specimen"), "no-secret-watch"}
	}
	return []string{filepath.Join(w.bin, "apikey-controller")}
}

func (w workbench) process(h heat) (race, error) {
	return w.reconverge(h, func(file, out string) []string {
		return append([]string{filepath.Join(w.bin, "reconverge"), "run", file, "--out", out, "--"}, w.controller(h)...)
	})
}

func (w workbench) simulation(h heat) (race, error) {
	return w.reconverge(h, func(file, out string) []string {
		return []string{filepath.Join(w.bin, "simulate"), fmt.Sprintf("-faulty=%t", h.faulty), "-out", out, file}
	})
}

func (w workbench) reconverge(h heat, args func(file, out string) []string) (race, error) {
	s, err := h.scenario()
	if err != nil {
		return race{}, err
	}
	content, err := scenariofile.Marshal(s)
	if err != nil {
		return race{}, err
	}
	file := filepath.Join(w.dir, "orders.yaml")
	lane := []command{{args: args(file, filepath.Join(w.dir, "out")), dir: w.dir}}
	return race{lanes: [][]command{lane}, runs: h.orders, finding: regexp.MustCompile(`lost-trigger`)}, os.WriteFile(file, content, 0o600)
}

func (w workbench) kuttlWithOwnPlanes(h heat) (race, error) {
	return w.kuttlRace(h, casesPerOwnLane, func(cases []string) []string { return cases })
}

func (w workbench) kuttlWithReusedPlanes(h heat) (race, error) {
	return w.kuttlRace(h, casesPerReusedLane, func(cases []string) []string { return []string{strings.Join(cases, "|")} })
}

// kuttlRace deals the first orders out to the lanes. starts gives a --test pattern for each start of kuttl in a lane.
func (w workbench) kuttlRace(h heat, perLane int, starts func(cases []string) []string) (race, error) {
	s, err := h.scenario()
	if err != nil {
		return race{}, err
	}
	r := race{runs: perLane * h.width, finding: regexp.MustCompile(`failed in step`)}
	if h.faulty {
		r.runs = h.orders
	}
	for lane := range h.width {
		// kuttl writes its kubeconfig beside the suite, so each lane has a copy.
		dir, err := os.MkdirTemp(w.dir, "kuttl")
		if err != nil {
			return r, err
		}
		suite, err := export.New([]*scenario.Scenario{s}, export.Options{Dir: dir, Command: w.controller(h), Seed: 1, Without: export.Features})
		if err != nil {
			return r, err
		}
		if err := suite.Write(dir); err != nil {
			return r, err
		}
		var cases []string
		for i := lane; i < r.runs; i += h.width {
			cases = append(cases, suite.Cases[i])
		}
		var commands []command
		for _, pattern := range starts(cases) {
			env := append([]string{"TMPDIR=" + dir}, w.kuttlEnv...)
			commands = append(commands, command{args: []string{w.kuttl, "test", "--test", "(" + pattern + ")"}, env: env, dir: dir})
		}
		r.lanes = append(r.lanes, commands)
	}
	return r, nil
}
