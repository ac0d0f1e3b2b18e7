package scenario

import (
	"maps"
	"slices"
)

// Compare adjusts how end states are compared.
type Compare struct {
	Ignore           []Ignore            `json:"ignore,omitempty"`
	Only             []Ref               `json:"only,omitempty"`
	HistoryDependent bool                `json:"historyDependent,omitempty"`
	Rules            map[string]RuleMode `json:"rules,omitempty"`
	Healthy          []KindCondition     `json:"healthy,omitempty"`
	Final            []KindCondition     `json:"final,omitempty"`
}

// RuleMode changes what a judging rule does.
type RuleMode string

// The values of RuleMode.
const (
	RuleOff  RuleMode = "off"
	RuleFail RuleMode = "fail"
)

// KindCondition is a status condition of the objects of one kind.
type KindCondition struct {
	Kind   string `json:"kind,omitempty"`
	Type   string `json:"type"`
	Status string `json:"status,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Ignore leaves whole objects, or one field of them, out of every comparison.
type Ignore struct {
	Object *Ref   `json:"object,omitempty"`
	Field  string `json:"field,omitempty"`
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
