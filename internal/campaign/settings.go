package campaign

import (
	"maps"
	"slices"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/rule"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// checkSettings warns of the accepted findings that can match nothing.
func (c *campaign) checkSettings() {
	for _, id := range slices.Sorted(maps.Keys(c.Accept)) {
		if !judge.IsID(id) {
			c.warn(id + " is accepted, but no finding has an ID of that form. " +
				"Accept the finding again, under the ID that the report now prints, and remove that entry.")
		}
	}
}

// checkRules warns of the rules that a spec switches, and that no longer exist.
func (c *campaign) checkRules(spec scenario.Spec) {
	for _, name := range slices.Sorted(maps.Keys(spec.Compare.Rules)) {
		if instead, isRetired := rule.Retired[name]; isRetired {
			c.warn("The rule " + name + " no longer exists, so its entry under rules does nothing: " + instead + ".")
		}
	}
}
