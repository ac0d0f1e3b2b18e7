package expect

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/reconverge/reconverge/internal/model/scenario"
)

func compareCondition(want scenario.Condition, content any, staleMatches bool) *difference {
	d := &difference{field: conditionPath(want.Type), want: wantedCondition(want)}
	got := findCondition(content, want.Type)
	if got == nil {
		d.got = otherConditions(content)
		return d
	}
	d.got = conditionText(got)
	observed := cmp.Or(number(lookup(got, "observedGeneration")), number(lookup(content, "status", "observedGeneration")))
	generation := number(lookup(content, "metadata", "generation"))
	if !staleMatches && observed != nil && generation != nil && observed.Cmp(generation) < 0 {
		d.stale = true
		d.got += fmt.Sprintf(", stale: observedGeneration %s is behind generation %s", observed.RatString(), generation.RatString())
		return d
	}
	if lookup(got, "status") != cmp.Or(want.Status, "True") || want.Reason != "" && lookup(got, "reason") != want.Reason {
		return d
	}
	return nil
}

func conditions(content any) []any {
	list, _ := lookup(content, "status", "conditions").([]any)
	return list
}

func findCondition(content any, conditionType string) any {
	for _, condition := range conditions(content) {
		if lookup(condition, "type") == conditionType {
			return condition
		}
	}
	return nil
}

// otherConditions says what the object reports in place of a missing condition.
func otherConditions(content any) string {
	var texts []string
	for _, condition := range conditions(content) {
		texts = append(texts, conditionText(condition))
	}
	return cmp.Or(strings.Join(texts, ", "), "no conditions")
}

func conditionPath(conditionType string) string {
	return "status.conditions[" + conditionType + "]"
}

func wantedCondition(c scenario.Condition) string {
	return conditionText(map[string]any{"type": c.Type, "status": cmp.Or(c.Status, "True"), "reason": c.Reason})
}

func conditionText(condition any) string {
	text := fmt.Sprintf("%v=%v", lookup(condition, "type"), cmp.Or[any](lookup(condition, "status"), "unset"))
	if reason, _ := lookup(condition, "reason").(string); reason != "" {
		text += " (" + reason + ")"
	}
	return text
}
