package scenario

import (
	"maps"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/model/rule"
	"github.com/reconverge/reconverge/internal/model/spelling"
)

func (v *validator) comparison(c *Compare) {
	for i := range c.Ignore {
		ignore := &c.Ignore[i]
		leave := v.enter(v.places[ignore])
		v.require(ignore.Field != "" || ignore.Object != nil && !ignore.Object.selectsAll(), nil,
			"this ignore would leave out everything; give it an object or a field")
		if ignore.Object != nil {
			v.ref(ignore.Object)
		}
		leave()
	}
	for i := range c.Only {
		v.require(!c.Only[i].selectsAll(), &c.Only[i], "an item of only needs a kind, namespace, name or labels")
		v.ref(&c.Only[i])
	}
	for _, name := range slices.Sorted(maps.Keys(c.Rules)) {
		at, mode := MapEntry{&c.Rules, name}, c.Rules[name]
		v.require(rule.IsKnown(name), at, "unknown rule %q; %s", name, spelling.Hint(name, rule.Names()...))
		v.require(mode == RuleOff || mode == RuleFail, at, "rule %s must be %s or %s, not %q", name, RuleOff, RuleFail, mode)
	}
	v.kindConditions(c.Healthy, "healthy")
	v.kindConditions(c.Final, "final")
}

func (v *validator) kindConditions(list []KindCondition, name string) {
	for i := range list {
		c := &list[i]
		v.require(c.Type != "", c, "an item of %s needs the type of a condition", name)
		v.require(!strings.Contains(c.Type, "="), &c.Type, "type %q holds a =; the status has a field of its own", c.Type)
		v.kind(&c.Kind)
		if c.Status != "" {
			oneOf(v, &c.Status, "condition status", ConditionStatuses...)
		}
	}
}
