package scenario

import (
	"maps"
	"slices"
)

// Compare adjusts how end states are compared.
type Compare struct {
	// Ignore lists objects and fields to leave out, beside those learnt to vary.
	Ignore []Ignore `json:"ignore,omitempty"`
	// Only narrows the comparison with the baseline to these objects.
	Only []Ref `json:"only,omitempty"`
	// HistoryDependent declares that the end state rightly depends on order or
	// history, so that it is compared with no other run's.
	HistoryDependent bool `json:"historyDependent,omitempty"`
	// Rules switches judging rules by name: off, or fail to make findings of a rule's notes.
	Rules map[string]RuleMode `json:"rules,omitempty"`
	// Healthy names the conditions that say that an object works. Default: a guess from the conditions' wording.
	Healthy []KindCondition `json:"healthy,omitempty"`
	// Final names the conditions that by design are never revised, so that they may depend on the order of inputs.
	Final []KindCondition `json:"final,omitempty"`
}

// RuleMode changes what a judging rule does.
type RuleMode string

// The values of RuleMode.
const (
	// RuleOff judges as if there were no such rule.
	RuleOff RuleMode = "off"
	// RuleFail makes a finding of whatever the rule matches.
	RuleFail RuleMode = "fail"
)

// KindCondition is a status condition of the objects of one kind.
type KindCondition struct {
	// Kind is the kind, as Kind or Kind.group. Default: every input that has a condition of this type.
	Kind string `json:"kind,omitempty"`
	// Type is the condition's type.
	Type string `json:"type"`
	// Status is True, False or Unknown. Default: True.
	Status string `json:"status,omitempty"`
	// Reason is the condition's reason. Default: any.
	Reason string `json:"reason,omitempty"`
}

// Ignore leaves whole objects, or one field of them, out of every comparison.
type Ignore struct {
	// Object selects the objects. Default: all.
	Object *Ref `json:"object,omitempty"`
	// Field is a path as reports print it, such as status.lastSync; it covers all below it. Default: the whole object.
	Field string `json:"field,omitempty"`
}

// With adds a project's settings to a scenario's own. Where both switch a rule, the scenario's word holds.
func (c Compare) With(project Compare) Compare {
	c.Ignore = slices.Concat(c.Ignore, project.Ignore)
	c.Healthy, c.Final = union(c.Healthy, project.Healthy), union(c.Final, project.Final)
	if len(project.Rules) > 0 {
		rules := maps.Clone(project.Rules)
		maps.Copy(rules, c.Rules)
		c.Rules = rules
	}
	return c
}

// union keeps a replay file, which has the project's conditions already, from getting them twice.
func union(own, more []KindCondition) []KindCondition {
	for _, condition := range more {
		if !slices.Contains(own, condition) {
			own = append(slices.Clip(own), condition)
		}
	}
	return own
}
