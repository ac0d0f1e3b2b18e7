package kuttl

import (
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// sampledOrders is exceeded where it takes more to have each object last once.
const sampledOrders = 12

// reordered returns the scenario in which the objects that a case creates come in any order. The case's
// asserts are left out: they may hold only on the way, and kuttl's depend on the order of lists.
func reordered(written *scenario.Scenario, creation []scenario.Step, crds scenario.Objects) *scenario.Scenario {
	var first, items []scenario.Step
	met := map[schema.GroupKind]bool{}
	for _, step := range creation {
		switch {
		case step.Exec != nil && len(items) == 0:
			first = append(first, step)
		case step.Exec != nil:
			items = withCommand(items, step)
		}
		for _, obj := range step.Apply {
			single := scenario.Step{Apply: scenario.Objects{obj}, Source: obj.Source}
			key := object.KeyOf(obj.Unstructured)
			if kind := key.GroupKind(); !key.IsBuiltIn() && crds.Definition(kind) == nil && !met[kind] {
				// A command before the first object of an undefined kind may install its CRD.
				met[kind] = true
				end := afterLastCommand(items)
				for _, item := range items[:end] {
					first = append(first, item.Sequence...)
				}
				items = items[end:]
			}
			if key.IsCRD() || key.IsCore("Namespace") {
				first = append(first, single)
			} else {
				items = append(items, scenario.Step{Name: single.String(), Sequence: []scenario.Step{single}})
			}
		}
	}
	if len(items) < 2 {
		return nil
	}
	s := *written
	s.Metadata.Name += "/reordered"
	s.Spec.Steps, s.Spec.Expect, s.Spec.MaxOrders = append(first, scenario.Step{AnyOrder: items}), nil, sampledOrders
	isCommand := func(step scenario.Step) bool { return step.Exec != nil }
	if slices.ContainsFunc(items, func(item scenario.Step) bool { return slices.ContainsFunc(item.Sequence, isCommand) }) {
		// Nothing says that a command does the same in another order, which leaves the checks that need no other run.
		s.Spec.Compare.HistoryDependent = true
	} else {
		s.Spec.Baseline = &scenario.Baseline{Given: s.Spec.Given, Steps: creation}
	}
	return &s
}

// afterLastCommand returns the end of the items up to the last command that names no object.
func afterLastCommand(items []scenario.Step) int {
	for i, item := range slices.Backward(items) {
		if item.Sequence[0].Exec != nil {
			return i + 1
		}
	}
	return 0
}

// withCommand keeps a command behind the latest object that it names, such as one whose status it writes.
func withCommand(items []scenario.Step, command scenario.Step) []scenario.Step {
	script := scriptOf(command)
	for i, item := range slices.Backward(items) {
		if objects := item.Sequence[0].Apply; objects != nil && regexp.MustCompile(`(^|[^\w.-])`+regexp.QuoteMeta(objects[0].GetName())+`($|[^\w.-])`).MatchString(script) {
			items[i].Sequence = append(item.Sequence, command)
			return items
		}
	}
	return append(items, scenario.Step{Name: command.Name, Sequence: []scenario.Step{command}})
}
