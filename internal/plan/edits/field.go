// Package edits invents changes to an object from its CRD's schema, and searches for those that a controller gets wrong.
// It is pure: all that needs a cluster is asked of a [Lab].
package edits

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
)

// Path leads to a field by names and, into a list, by indexes.
type Path []any

func (p Path) String() string {
	var text strings.Builder
	for _, part := range p {
		if index, isIndex := part.(int); isIndex {
			fmt.Fprintf(&text, "[%d]", index)
		} else {
			fmt.Fprint(&text, ".", part)
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

func (p Path) with(part any) Path { return append(slices.Clip(p), part) }

// name returns the name that is so many names from the end, or "".
func (p Path) name(back int) string {
	for _, part := range slices.Backward(p) {
		if name, isName := part.(string); isName {
			if back == 0 {
				return name
			}
			back--
		}
	}
	return ""
}

func (p Path) isOutermost() bool { return len(p) == 1 || len(p) == 2 && p[0] == "spec" }

// Field is a part of an object that is edited as a whole: a scalar, a list, a map, or one of Kubernetes' own shapes.
type Field struct {
	Path Path
	// Values are what it may be set to. None is the sample's own.
	Values []any
	// dangling, if set, is a reference to nothing.
	dangling any
	// own is the sample's value, or nil.
	own      any
	optional bool
	role     role
	// siblings are what the schema requires of the blocks that the sample lacks on the way to it.
	siblings []setting
	// choice is set in a block that may be an alternative to the sample's own. It is the block's simplest field.
	choice *Field
}

// IsSet reports whether the sample gives the field a value, and another is known.
func (f *Field) IsSet() bool { return f.own != nil && len(f.Values) > 0 }

// role decides the rounds in which a field is edited.
type role int

const (
	plain role = iota
	// A toggle is a boolean or an enum. It may turn other fields off.
	toggle
	// A collection is a list or a map whose entries can be dropped.
	collection
	// A block is in the sample, and has fields of its own. It can only be removed or shortened.
	block
)

type setting struct {
	path  Path
	value any
}

// get returns the value at a path, or nil.
func get(node any, path Path) any {
	for _, part := range path {
		switch part := part.(type) {
		case string:
			members, _ := node.(map[string]any)
			node = members[part]
		case int:
			items, _ := node.([]any)
			if part >= len(items) {
				return nil
			}
			node = items[part]
		}
	}
	return node
}

// put sets a copy of a value or, given nil, removes the field. It makes the maps on the way, and no list items.
func put(node any, path Path, value any) {
	if index, isIndex := path[0].(int); isIndex {
		if items, _ := node.([]any); index < len(items) && len(path) > 1 {
			put(items[index], path[1:], value)
		}
		return
	}
	members, isMap := node.(map[string]any)
	switch name := path[0].(string); {
	case !isMap:
	case len(path) > 1:
		if _, intoList := path[1].(int); members[name] == nil && !intoList {
			members[name] = map[string]any{}
		}
		put(members[name], path[1:], value)
	case value == nil:
		delete(members, name)
	default:
		members[name] = runtime.DeepCopyJSONValue(value)
	}
}
