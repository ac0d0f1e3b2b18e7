package export

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/webhook"
)

// Features are the names of what kuttl cannot always express, and [Options.Without] can leave out.
var Features = []string{"baseline", "controllers", "expectations", "externals", "faults", "never", "pods", "replicas", "restarts", "sandbox", "schedule", "sweep", "webhooks"}

// gap is something in a scenario that the suite would lack. One with no feature cannot be left out.
type gap struct {
	source        scenario.Source
	feature, what string
}

// gaps collects them all, so that one attempt names everything.
type gaps struct {
	without       []string
	refused, left []gap
}

func (g *gaps) add(source scenario.Source, feature, what string) {
	list := &g.refused
	if slices.Contains(g.without, feature) {
		list = &g.left
	}
	if found := (gap{source, feature, what}); !slices.Contains(*list, found) {
		*list = append(*list, found)
	}
}

func (g *gaps) notes() (notes []string) {
	for _, gap := range g.left {
		notes = append(notes, fmt.Sprintf("%s: left out %s", gap.source, gap.what))
	}
	return notes
}

func (g *gaps) err() error {
	if len(g.refused) == 0 {
		return nil
	}
	lines, without := []string{"kuttl cannot express:"}, slices.Clone(g.without)
	for _, gap := range g.refused {
		lines = append(lines, fmt.Sprintf("  %s: %s", gap.source, gap.what))
		without = append(without, gap.feature)
	}
	if slices.Sort(without); without[0] != "" {
		lines = append(lines, "To export the rest, which checks less, give --without "+strings.Join(slices.Compact(without), ","))
	}
	return &scenario.Error{Err: errors.New(strings.Join(lines, "\n"))}
}

// checkSpec finds the gaps outside steps and expectations.
func (g *gaps) checkSpec(s *scenario.Scenario, options Options) {
	spec := s.Spec
	for _, rule := range spec.Never {
		g.add(rule.Source, "never", "a never rule: kuttl polls, and misses what is true for a moment")
	}
	for _, external := range spec.Externals {
		g.add(external.Source, "externals", "the external "+external.Name)
	}
	if len(spec.Install) > 0 {
		g.add(placeOf(s, "install"), "", "the install: kuttl runs the controller with no Pod and no role")
	}
	if spec.Subject.Sandbox != "" && spec.Subject.Sandbox != scenario.SandboxOff {
		g.add(placeOf(s, "subject", "sandbox"), "sandbox", "the sandbox")
	}
	for _, program := range spec.Controllers {
		g.add(program.Source, "controllers", "the further controller "+program.Name)
	}
	for _, standIn := range spec.ActiveStandIns() {
		g.add(standIn.Source, "controllers", "the stand-in for "+standIn.Kind)
	}
	if len(spec.PodCommands) > 0 {
		g.add(placeOf(s, "podCommands"), "pods", "the answers to commands in Pods")
	}
	if len(spec.PodLogs) > 0 {
		g.add(placeOf(s, "podLogs"), "pods", "the logs of Pods")
	}
	if spec.Workloads == scenario.WorkloadsReal {
		g.add(placeOf(s, "workloads"), "pods", "real workloads: kuttl's control plane has no controller manager and no node")
	}
	for _, command := range spec.Setup {
		g.add(command.Source, "", "a setup command")
	}
	for _, obj := range spec.Webhooks {
		g.add(obj.Source, "webhooks", "the webhooks of "+obj.GetName())
	}
	for _, crd := range spec.CRDs {
		if webhook.Calls(crd.Unstructured) {
			g.add(crd.Source, "", "the conversion webhook of "+crd.GetName())
		}
	}
	if len(spec.Sweep) > 0 {
		g.add(placeOf(s, "sweep"), "sweep", "the sweep: its faults need the tap")
	}
	if spec.Schedule != 0 {
		g.add(placeOf(s, "schedule"), "schedule", "the schedule of watch events")
	}
	if spec.Subject.Replicas > 1 {
		g.add(placeOf(s, "subject", "replicas"), "replicas", "more than one replica")
	}
	if spec.Baseline != nil && len(options.Command) == 0 {
		g.add(placeOf(s, "baseline"), "baseline", "the baseline, which needs a fresh controller: end the command line with -- COMMAND")
	}
}

// placeOf finds the line of a field of the spec, which a scenario does not keep.
func placeOf(s *scenario.Scenario, path ...string) scenario.Source {
	documents, _ := yamltree.ReadFile(s.Source.File)
	for _, document := range documents {
		parent := document.Get(append([]string{"spec"}, path[:len(path)-1]...)...)
		if parent == nil || document.Str("metadata", "name") != s.Metadata.Name {
			continue
		}
		for _, field := range parent.Fields {
			if field.Name == path[len(path)-1] {
				return scenario.Source{File: s.Source.File, Line: field.Key.Line}
			}
		}
	}
	return s.Source
}
