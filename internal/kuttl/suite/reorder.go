package suite

import (
	"regexp"
	"slices"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/model/object"
)

// sampledOrders is exceeded where it takes more to have each object last once.
const sampledOrders = 12

// reordered returns the scenario in which the objects that a case creates come in any order. The case's
// asserts are left out: they may hold only on the way, and kuttl's depend on the order of lists.
func reordered(written *scenario.Scenario, creation []scenario.Step) *scenario.Scenario {
	var first, items []scenario.Step
	hasCommands := false
	for _, step := range creation {
		switch {
		case step.Exec != nil && items == nil:
			first = append(first, step)
		case step.Exec != nil:
			items, hasCommands = withCommand(items, step), true
		}
		for _, obj := range step.Apply {
			single := scenario.Step{Apply: scenario.Objects{obj}, Source: obj.Source}
			if key := object.KeyOf(obj.Unstructured); key.IsCRD() || key.IsCore("Namespace") {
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
	if hasCommands {
		// Nothing says that a command does the same in another order, which leaves the checks that need no other run.
		s.Spec.Compare.HistoryDependent = true
	} else {
		s.Spec.Baseline = &scenario.Baseline{Given: s.Spec.Given, Steps: creation}
	}
	return &s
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
