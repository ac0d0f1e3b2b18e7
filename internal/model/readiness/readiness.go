// Package readiness says what status a custom resource has when it works, by its schema and the API conventions. It is pure.
package readiness

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

// Shape is what a CRD tells of the status of its objects.
type Shape struct {
	// HasSubresource says that the status is written apart from the rest, and so leaves the generation alone.
	HasSubresource bool
	schema         map[string]any
	takesAnyField  bool
	// types are those of the conditions that say that it works.
	types []string
}

// open is the schema that is assumed for a status which has none.
var open = map[string]any{"properties": map[string]any{
	"conditions": map[string]any{"type": "array"}, "observedGeneration": map[string]any{"type": "integer"},
}}

var (
	columnOfCondition = regexp.MustCompile(`^\.status\.conditions\[\?\(@\.type *== *["']([^"']+)`)
	finishedType      = regexp.MustCompile(`^(Succeeded|Completed?)$`)
)

// Of reads the spec of a CRD for a version.
func Of(definition map[string]any, version string) (s Shape) {
	served := object.Find(object.Items(definition, "versions"), "name", version)
	s.HasSubresource = object.Field[any](served, "subresources", "status") != nil
	root := object.Field[map[string]any](served, "schema", "openAPIV3Schema")
	s.schema = property(root, "status")
	if isOpen(s.schema) || s.schema == nil && isOpen(root) && s.HasSubresource {
		s.schema, s.takesAnyField = open, true
	}

	conditions := property(s.schema, "conditions")
	named := enumOf(property(itemsOf(conditions), "type"))
	if len(named) == 0 {
		for _, c := range slices.Concat(object.Items(s.schema, "default", "conditions"), object.Items(conditions, "default")) {
			named = append(named, object.Field[string](c, "type"))
		}
		for _, column := range object.Items(served, "additionalPrinterColumns") {
			if match := columnOfCondition.FindStringSubmatch(object.Field[string](column, "jsonPath")); match != nil {
				named = append(named, match[1])
			}
		}
		if !slices.ContainsFunc(named, finishedType.MatchString) {
			named = append(named, "Ready")
		}
	}
	slices.Sort(named)
	s.types = slices.DeleteFunc(slices.Compact(named), func(t string) bool {
		return !finishedType.MatchString(t) && (!object.GoodType.MatchString(t) || object.BadType.MatchString(t))
	})
	return s
}

// RunsOnce reports whether an object of the kind ends for good, so that a failure never turns into success.
func (s Shape) RunsOnce() bool { return slices.ContainsFunc(s.types, finishedType.MatchString) }

// Fields lists those that a status may have. It is nil if it may have any.
func (s Shape) Fields() []string {
	if s.takesAnyField || s.schema["x-kubernetes-preserve-unknown-fields"] == true {
		return nil
	}
	return slices.Sorted(maps.Keys(object.Field[map[string]any](s.schema, "properties")))
}

// Status returns that of an object which has worked, or failed, since a time. It is nil if the schema suggests none.
func (s Shape) Status(obj *unstructured.Unstructured, works bool, since time.Time) map[string]any {
	f := filler{works: works, since: since.UTC().Format(time.RFC3339), spec: object.Field[map[string]any](obj.Object, "spec")}
	if s.HasSubresource {
		f.generation = obj.GetGeneration()
	}
	status := map[string]any{}
	for name := range object.Field[map[string]any](s.schema, "properties") {
		if value := f.suggest(name, property(s.schema, name), s.types); value != nil {
			status[name] = value
		}
	}
	if len(status) == 0 {
		return nil
	}
	return f.withRequired(s.schema, status)
}

type filler struct {
	works      bool
	since      string
	generation int64
	spec       map[string]any
}

// attachments are the lists in which routes and policies have conditions for each thing that they attach to.
var attachments = map[string]struct {
	// from names the fields of the spec that list those things, and ref the field of an item that repeats one.
	from  []string
	ref   string
	types []string
}{
	"parents":   {[]string{"parentRefs"}, "parentRef", []string{"Accepted", "ResolvedRefs"}},
	"ancestors": {[]string{"targetRefs", "targetRef"}, "ancestorRef", []string{"Accepted"}},
	"ingress":   {[]string{"host"}, "host", []string{"Admitted"}},
}

// The words for a phase, the best first.
var (
	goodPhases = []string{"Ready", "Running", "Available", "Active", "Healthy", "Bound", "Provisioned", "Succeeded", "Completed"}
	badPhases  = []string{"Failed", "Error"}
)

func (f filler) suggest(name string, schema map[string]any, types []string) any {
	switch name + " " + object.Field[string](schema, "type") {
	case "conditions array":
		return f.conditions(itemsOf(schema), types)
	case "observedGeneration integer":
		if f.generation > 0 {
			return f.generation
		}
	case "ready boolean", "available boolean", "healthy boolean", "synced boolean", "provisioned boolean", "readyToUse boolean":
		return f.works
	case "phase string", "state string":
		return f.phase(enumOf(schema))
	case "readyReplicas integer", "availableReplicas integer":
		if !f.works {
			return int64(0)
		}
		return cmp.Or[any](f.spec["replicas"], int64(1))
	case "parents array", "ancestors array", "ingress array":
		return f.attached(name, itemsOf(schema))
	}
	return nil
}

func (f filler) conditions(item map[string]any, types []string) any {
	if len(types) == 0 || item["type"] == "string" {
		return nil
	}
	var all []any
	for _, t := range types {
		c := map[string]any{"type": t, "status": "True", "reason": t, "message": "A stand-in reports success.", "lastTransitionTime": f.since}
		if !f.works {
			c["status"], c["reason"], c["message"] = "False", "Failed", "A stand-in reports a failure."
		}
		if f.generation > 0 {
			c["observedGeneration"] = f.generation
		}
		if reasons := enumOf(property(item, "reason")); len(reasons) > 0 {
			c["reason"] = cmp.Or[any](f.phase(reasons), reasons[0])
		}
		if item["properties"] != nil {
			maps.DeleteFunc(c, func(name string, _ any) bool { return property(item, name) == nil })
		}
		all = append(all, f.withRequired(item, c))
	}
	return all
}

func (f filler) phase(allowed []string) any {
	words := goodPhases
	if !f.works {
		words = badPhases
	}
	if len(allowed) == 0 {
		return words[0]
	}
	for _, word := range words {
		if i := slices.IndexFunc(allowed, func(phase string) bool { return strings.EqualFold(phase, word) }); i >= 0 {
			return allowed[i]
		}
	}
	return nil
}

func (f filler) attached(name string, item map[string]any) any {
	a, conditions := attachments[name], property(item, "conditions")
	if conditions == nil || property(item, a.ref) == nil {
		return nil
	}
	targets, all := []any{}, []any{}
	for _, field := range a.from {
		if list, isList := f.spec[field].([]any); isList {
			targets = append(targets, list...)
		} else if f.spec[field] != nil {
			targets = append(targets, f.spec[field])
		}
	}
	if len(targets) == 0 && a.ref == "host" {
		targets = []any{"stand-in.example.com"} // A router makes one up.
	}
	for _, target := range targets {
		all = append(all, f.withRequired(item, map[string]any{a.ref: target, "conditions": f.conditions(itemsOf(conditions), a.types)}))
	}
	return all
}

func (f filler) withRequired(schema, fields map[string]any) map[string]any {
	for _, required := range object.Field[[]any](schema, "required") {
		if name, _ := required.(string); fields[name] == nil {
			fields[name] = f.least(property(schema, name))
		}
	}
	return fields
}

func (f filler) least(schema map[string]any) any {
	if allowed := object.Field[[]any](schema, "enum"); len(allowed) > 0 {
		return allowed[0]
	}
	switch schema["type"] {
	case "object":
		return f.withRequired(schema, map[string]any{})
	case "array":
		return []any{}
	case "boolean":
		return false
	case "integer", "number":
		return cmp.Or[any](schema["minimum"], int64(0))
	}
	if schema["format"] == "date-time" {
		return f.since
	}
	return "reconverge.dev/stand-in" // It has the form that the name of a controller must have.
}

func property(schema map[string]any, name string) map[string]any {
	return object.Field[map[string]any](schema, "properties", name)
}

func itemsOf(schema map[string]any) map[string]any {
	return object.Field[map[string]any](schema, "items")
}

func isOpen(schema map[string]any) bool {
	return schema["x-kubernetes-preserve-unknown-fields"] == true && schema["properties"] == nil
}

func enumOf(schema map[string]any) []string {
	words, _, _ := unstructured.NestedStringSlice(schema, "enum")
	return words
}
