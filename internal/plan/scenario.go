package plan

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan/orders"
)

// Orders returns a run for each order of a scenario, or for a sample of them, and how many orders there are.
func Orders(s *scenario.Scenario, seed int64) ([]Run, *big.Int) {
	all, total := orders.Expand(s.Spec.Steps, s.Spec.MaxOrders, seed)
	runs := make([]Run, len(all))
	for i, order := range all {
		run := Run{
			ID: s.Metadata.Name, Scenario: s.Metadata.Name, Spec: s.Spec, Leaves: order.Leaves, written: all[0].Steps, Patient: i == 0,
			Order: cmp.Or(strings.Join(DescribeSpec(scenario.Spec{Given: s.Spec.Given, Steps: undisturbed(order.Steps)}), " → "), "the given objects"),
		}
		if i == 0 {
			run.due = result.Due{Part: result.DueScenario, What: s.Metadata.Name}
		}
		if len(all) > 1 {
			run.ID += fmt.Sprintf("/order-%d", i+1)
		}
		run.Spec.Steps, run.Spec.Sweep, run.Spec.MaxOrders = order.Steps, nil, 0
		for _, step := range order.Steps {
			if step.Fault != nil && run.Fault == "" {
				run.Family, run.Fault = string(step.Fault.Type), step.Fault.String()
			}
		}
		if run.Spec.Baseline == nil && !s.Spec.Compare.HistoryDependent {
			run.Spec.Baseline, run.SharesExpectations = implicitBaseline(run.Spec, order, all[0], i == 0), true
		}
		runs[i] = run
	}
	return runs, total
}

// Reorders returns the orders of a scenario that the harness made from a test.
func Reorders(s *scenario.Scenario, seed int64) []Run {
	runs, _ := Orders(s, seed)
	for i := range runs {
		runs[i].Derived, runs[i].Patient, runs[i].target = true, false, "order"
	}
	return runs
}

// implicitBaseline is the written order without faults or, where this order ends with other inputs, itself without faults.
func implicitBaseline(spec scenario.Spec, order, written orders.Order, first bool) *scenario.Baseline {
	if !endsWithTheSameInputs(order) {
		written, first = order, true
	}
	// A run that is its own baseline still gains a goal from it: the state that a restart leads to.
	if first && len(spec.Expect) > 0 && !slices.ContainsFunc(order.Steps, scenario.Step.Disturbs) {
		return nil
	}
	return &scenario.Baseline{Given: spec.Given, Steps: undisturbed(written.Steps)}
}

// endsWithTheSameInputs reports whether every pair of steps that the order swaps is independent.
func endsWithTheSameInputs(order orders.Order) bool {
	touched := make([][]string, len(order.Steps))
	for i, step := range order.Steps {
		touched[i] = touches(step)
		for j := range i {
			if order.Leaves[j] > order.Leaves[i] && overlap(touched[i], touched[j]) {
				return false
			}
		}
	}
	return true
}

const anything = "*"

// touches names what a step changes.
func touches(step scenario.Step) (names []string) {
	effect := step.Effect()
	if effect.Anything {
		return []string{anything}
	}
	add := func(kind, name string) {
		kind, _, _ = strings.Cut(kind, ".")
		takesOthers := effect.Deletes && (kind == "Namespace" || kind == "CustomResourceDefinition")
		if name == "" || strings.Contains(name, "*") || takesOthers {
			names = append(names, anything)
		}
		names = append(names, kind+"/"+name)
	}
	for _, ref := range effect.Refs {
		add(ref.Kind, ref.Name)
	}
	for _, obj := range effect.Objects {
		add(obj.GetKind(), obj.GetName())
	}
	return names
}

func overlap(a, b []string) bool {
	if len(a) == 0 || len(b) == 0 {
		return false
	}
	return slices.Contains(b, anything) || slices.ContainsFunc(a, func(name string) bool { return name == anything || slices.Contains(b, name) })
}
