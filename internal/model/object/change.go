package object

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Change is one step in an object's history. Old is nil for a creation and New
// for a deletion. The objects are shared: nobody may modify them.
type Change struct {
	Old, New *unstructured.Unstructured
	// Revision is the resourceVersion of the change, a deletion's too. It orders changes across kinds.
	Revision uint64
}

// Latest returns the new version or, for a deletion, the last.
func (c Change) Latest() *unstructured.Unstructured {
	if c.New != nil {
		return c.New
	}
	return c.Old
}

// Key returns the key of the changed object.
func (c Change) Key() Key { return KeyOf(c.Latest()) }

// Edit is one field's change between two versions of an object. A value is empty where the field is absent.
type Edit struct {
	Field string `json:"field"`
	Old   string `json:"old,omitempty" redact:"short"`
	New   string `json:"new,omitempty" redact:"short"`
}

// SoleEdit describes the change of a spec that differs in one place, as in "spec.tier changed". It returns "" for any other.
func SoleEdit(old, current *unstructured.Unstructured) string {
	var path []string
	var before, after any = specOf(old), specOf(current)
	for {
		was, _ := before.(map[string]any)
		is, _ := after.(map[string]any)
		names := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(is))
		slices.Sort(names)
		names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return reflect.DeepEqual(was[name], is[name]) })
		if len(names) > 1 {
			// An empty list may be there only because the schema requires it.
			names = slices.DeleteFunc(names, func(name string) bool {
				return isEmptyList(was[name]) && is[name] == nil || was[name] == nil && isEmptyList(is[name])
			})
		}
		// A key with a dot is an entry's, and no field's.
		if len(names) != 1 || strings.Contains(names[0], ".") {
			break
		}
		path, before, after = append(path, names[0]), was[names[0]], is[names[0]]
	}
	if field := strings.Join(path, "."); field != "" && field != "spec" {
		return field + " " + HowChanged(before, after)
	}
	return ""
}

// specOf returns the spec under its name, or the fields at the top of a custom resource that has none.
func specOf(obj *unstructured.Unstructured) map[string]any {
	if spec, has := obj.Object["spec"]; has || KeyOf(obj).IsBuiltIn() {
		return map[string]any{"spec": spec}
	}
	top := maps.Clone(obj.Object)
	maps.DeleteFunc(top, func(name string, _ any) bool { return !IsInSpec(name) })
	return top
}

func isEmptyList(value any) bool { return reflect.DeepEqual(value, []any{}) }

// HowChanged says in a word what became of a value, where nil is none.
func HowChanged(before, after any) string {
	size := func(value any) int {
		items, _ := value.([]any)
		members, _ := value.(map[string]any)
		return len(items) + len(members)
	}
	switch {
	case before == nil:
		return "added"
	case after == nil:
		return "removed"
	case size(after) == 0 && size(before) > 0:
		return "emptied"
	case size(after) < size(before):
		return "shortened"
	}
	return "changed"
}

// IsInSpec reports whether a field of a custom resource says what is wanted. Some have those at the top, and no spec.
func IsInSpec(field string) bool {
	top, _, _ := strings.Cut(strings.ReplaceAll(field, "[", "."), ".")
	return !slices.Contains([]string{"", "apiVersion", "kind", "metadata", "status"}, top)
}
