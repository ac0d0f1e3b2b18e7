package main

import (
	"maps"
	"slices"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/model/rule"
	model "github.com/reconverge/reconverge/internal/model/scenario"
)

const durationSyntax = `(0|([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+)`

func anyOf(choices ...schema) schema { return schema{"anyOf": choices} }

func enum(values ...any) func() schema {
	return func() schema { return schema{"enum": values} }
}

// fieldSchemas says more about some fields than their Go types do.
var fieldSchemas = map[string]func() schema{
	"scenario.Scenario.APIVersion":  enum(scenario.APIVersion),
	"scenario.Scenario.Kind":        enum(scenario.Kind),
	"scenario.Condition.Status":     enum("True", "False", "Unknown", true, false),
	"scenario.KindCondition.Status": enum("True", "False", "Unknown", true, false),
	"chaos.Fault.Type":              func() schema { return schema{"enum": chaos.Types()} },
	"scenario.Compare.Rules":        rules,
	"scenario.Subject.Sandbox":      enum(scenario.SandboxClosed, scenario.SandboxOpen, scenario.SandboxOff, false),
	"scenario.Delete.Propagation":   enum("Background", "Foreground", "Orphan"),
	"scenario.Experiment.Offset":    func() schema { return schema{"type": "string", "pattern": "^[-+]?" + durationSyntax + "$"} },
}

// rules allows false, which is how YAML 1.1 reads off.
func rules() schema {
	modes := schema{"enum": []any{scenario.RuleOff, scenario.RuleFail, false}}
	names := append(judge.RuleNames(), slices.Sorted(maps.Keys(rule.Retired))...)
	return schema{"type": "object", "propertyNames": schema{"enum": names}, "additionalProperties": modes}
}

// handWritten defines the types that a file does not write field by field.
func handWritten() schema {
	texts := func(description string) schema {
		return schema{"type": "array", "items": schema{"type": "string"}, "description": description}
	}
	manifests := anyOf(
		schema{"type": "string", "minLength": 1, "description": "A file, folder or kustomization, relative to this file."},
		schema{"type": "object", "required": []string{"apiVersion", "kind"}, "description": "A Kubernetes object or List."},
		schema{
			"type": "object", "required": []string{"path"}, "additionalProperties": false, "description": "Some of the objects at a path, or those of a Helm chart.",
			"properties": schema{
				"path":   schema{"type": "string", "minLength": 1, "description": "A file, folder, kustomization or chart, relative to this file."},
				"values": texts("Files of values for a chart, relative to this file."),
				"set":    texts("Values for a chart, as KEY=VALUE."),
				"only":   texts("The objects to take, as Kind/namespace/name."),
				"except": texts("The objects to leave out, as Kind/namespace/name."),
			},
		},
	)
	return schema{
		"Manifests": manifests,
		"Objects":   anyOf(ref("Manifests"), schema{"type": "array", "items": ref("Manifests")}),
		"Duration": schema{
			"type": "string", "pattern": "^" + durationSyntax + "$",
			"description": "A duration such as 500ms, 30s or 1h30m.",
		},
	}
}

// addShorthands adds the short forms of a step, a deletion and an experiment, and the rule of one action.
func (g generator) addShorthands() {
	step := g.definitions["Step"].(schema)
	properties := step["properties"].(schema)
	var oneAction []schema
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if name != "name" {
			oneAction = append(oneAction, schema{"required": []string{name}})
		}
	}
	step["oneOf"] = oneAction

	bare := model.BareSteps()
	for _, name := range bare {
		property := properties[name].(schema)
		property["anyOf"] = []schema{{"$ref": property["$ref"]}, {"type": "null"}}
		delete(property, "$ref")
	}
	g.definitions["Step"] = anyOf(step, schema{"enum": bare})
	g.definitions["Delete"] = anyOf(g.definitions["Delete"].(schema), ref("Ref"), ref("Objects"))
	g.definitions["Experiment"] = anyOf(g.definitions["Experiment"].(schema), ref("Objects"))
}
