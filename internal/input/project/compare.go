package project

import (
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/rule"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/spelling"
)

// Extend returns a scenario's own way to compare, with the project's added.
func (c *Config) Extend(own scenario.Compare) scenario.Compare {
	return own.With(scenario.Compare{Ignore: c.Ignore, Rules: c.Rules, Healthy: c.Healthy, Final: c.Final})
}

func (c *Config) readIgnore(n *yamltree.Node, name string) error {
	var ignore scenario.Ignore
	var ref scenario.Ref
	err := fields(map[string]reader{
		"field": text(&ignore.Field),
		"object": fields(map[string]reader{
			"apiVersion": text(&ref.APIVersion), "kind": kindName(&ref.Kind),
			"namespace": text(&ref.Namespace), "name": text(&ref.Name), "labels": texts(&ref.Labels),
		}),
	})(n, name)
	if ref.APIVersion+ref.Kind+ref.Namespace+ref.Name != "" || len(ref.Labels) > 0 {
		ignore.Object = &ref
	}
	switch {
	case err != nil:
		return err
	case ignore.Object == nil && ignore.Field == "":
		return n.Errorf("this ignore would leave out everything; give it an object or a field")
	case strings.Contains(ref.Name, "/"):
		return n.Get("object", "name").Errorf("name %q holds a /; the namespace has a field of its own", ref.Name)
	}
	c.Ignore = append(c.Ignore, ignore)
	return nil
}

func (c *Config) readRules(n *yamltree.Node, name string) error {
	if n.Kind != yamltree.Map {
		return wrongShape(n, name, "a map (such as edit-kept: fail)")
	}
	c.Rules = map[string]scenario.RuleMode{}
	for _, field := range n.Fields {
		name, mode := field.Key.Text, string(scenario.RuleOff)
		if !rule.IsKnown(name) {
			return field.Key.Errorf("unknown rule %q; %s", name, spelling.Hint(name, rule.Names()...))
		}
		// To YAML 1.1 off is false, and tools that rewrite a file spell it so.
		if field.Value.Value != false {
			if err := oneOf(&mode, string(scenario.RuleOff), string(scenario.RuleFail))(field.Value, "rule "+name); err != nil {
				return err
			}
		}
		c.Rules[name] = scenario.RuleMode(mode)
	}
	return nil
}

func conditions(target *[]scenario.KindCondition) reader {
	return each(func(n *yamltree.Node, name string) error {
		var c scenario.KindCondition
		err := fields(map[string]reader{
			"kind": kindName(&c.Kind), "type": text(&c.Type), "status": conditionStatus(&c.Status), "reason": text(&c.Reason),
		})(n, name)
		switch {
		case err != nil:
			return err
		case c.Type == "":
			return n.Errorf("%s needs the type of a condition", name)
		case strings.Contains(c.Type, "="):
			return n.Get("type").Errorf("type %q holds a =; the status has a field of its own", c.Type)
		}
		*target = append(*target, c)
		return nil
	})
}

func conditionStatus(target *string) reader {
	return func(n *yamltree.Node, name string) error {
		statuses := []string{"True", "False", "Unknown"}
		if i := slices.IndexFunc(statuses, func(status string) bool { return strings.EqualFold(status, n.Str()) }); i >= 0 {
			*target = statuses[i]
			return nil
		}
		return oneOf(target, statuses...)(n, name)
	}
}

func kindName(target *string) reader {
	return func(n *yamltree.Node, name string) error {
		if strings.ContainsAny(n.Str(), "/* ") {
			return n.Errorf("%s must be Kind or Kind.group, not %q", name, n.Str())
		}
		return text(target)(n, name)
	}
}
