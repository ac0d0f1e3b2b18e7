package edits

import (
	"maps"
	"slices"

	"github.com/reconverge/reconverge/internal/model/object"
)

// schema is a node of a CRD's OpenAPI schema.
type schema map[string]any

func (s schema) text(name string) string { return object.Field[string](s, name) }
func (s schema) is(kind string) bool     { return s.text("type") == kind }
func (s schema) items() schema           { return object.Field[map[string]any](s, "items") }
func (s schema) entries() schema         { return object.Field[map[string]any](s, "additionalProperties") }
func (s schema) enum() []any             { return object.Field[[]any](s, "enum") }
func (s schema) isIntOrString() bool     { return object.Field[bool](s, "x-kubernetes-int-or-string") }

func (s schema) property(name string) schema {
	return object.Field[map[string]any](s, "properties", name)
}

func (s schema) properties() []string {
	return slices.Sorted(maps.Keys(object.Field[map[string]any](s, "properties")))
}

func (s schema) has(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return s.property(name) == nil })
}

func (s schema) requires(name string) bool {
	return slices.Contains(object.Field[[]any](s, "required"), any(name))
}

// needs reports whether an object is invalid without a property.
func (s schema) needs(name string) bool {
	return s.requires(name) && s.property(name)["default"] == nil
}

func (s schema) number(name string) (value float64, found bool) {
	switch n := s[name].(type) {
	case int64:
		return float64(n), true
	case float64:
		return n, true
	}
	return 0, false
}

// count reads a bound such as maxItems.
func (s schema) count(name string, otherwise int) int {
	if n, found := s.number(name); found {
		return int(n)
	}
	return otherwise
}

// pruned drops from a value what the schema does not know.
func (s schema) pruned(value any) any {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			value[i] = s.items().pruned(item)
		}
	case map[string]any:
		for name, member := range value {
			if s["properties"] != nil && !s.has(name) && s["x-kubernetes-preserve-unknown-fields"] != true {
				delete(value, name)
			} else {
				value[name] = s.property(name).pruned(member)
			}
		}
	}
	return value
}
