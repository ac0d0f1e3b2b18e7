package scenario

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/internal/model/object"
)

// objectList checks the objects of a field that takes the given kinds, or any.
func (v *validator) objectList(objects Objects, field string, kinds ...string) {
	for _, o := range objects {
		leave := v.enter(o.Source)
		v.objects++
		v.require(v.objects <= MaxObjects, nil, "%w", ErrTooManyObjects)
		if v.require(o.Unstructured != nil, nil, "%s holds a nil object", field) {
			err := object.CheckIdentity(o.Unstructured)
			v.require(err == nil, nil, "%w", err)
			key := object.KeyOf(o.Unstructured)
			v.require(len(kinds) == 0 || slices.Contains(kinds, key.Kind), nil,
				"%s takes only the kind %s; put %s under given", field, strings.Join(kinds, " or "), key)
			v.unstructured(o.Object, key, 0)
		}
		leave()
	}
}

// unstructured refuses the Go values that make Unstructured.DeepCopy panic.
func (v *validator) unstructured(value any, key object.Key, depth int) {
	if depth > object.MaxDepth {
		v.require(false, nil, "%s is nested deeper than the limit of %d", key, object.MaxDepth)
	}
	if v.err != nil {
		return
	}
	switch value := value.(type) {
	case nil, string, bool, int64, json.Number:
	case float64:
		v.require(!math.IsNaN(value) && !math.IsInf(value, 0), nil, "%s holds an infinity or NaN", key)
	case []any:
		for _, item := range value {
			v.unstructured(item, key, depth+1)
		}
	case map[string]any:
		for _, item := range value {
			v.unstructured(item, key, depth+1)
		}
	default:
		v.require(false, nil, "%s holds a Go %T; use string, bool, int64, float64, []any or map[string]any", key, value)
	}
}

func (v *validator) jsonValue(value, field any, name string) bool {
	_, err := json.Marshal(value)
	return v.require(err == nil, field, "%s holds a value that JSON cannot", name)
}

func (r Ref) selectsAll() bool {
	return r.APIVersion == "" && r.Kind == "" && r.Namespace == "" && r.Name == "" && len(r.Labels) == 0
}

func (v *validator) kind(kind *string) {
	v.require(!strings.ContainsAny(*kind, "/* "), kind, "kind must be Kind or Kind.group, not %q", *kind)
}

// ref refuses references that could match nothing, since absent would then pass for no reason.
func (v *validator) ref(r *Ref) {
	v.kind(&r.Kind)
	v.require(!strings.Contains(r.Name, "/"), &r.Name, "name %q holds a /; the namespace has a field of its own", r.Name)
	if r.APIVersion != "" {
		v.require(r.APIVersion == "v1" || groupOf(r.APIVersion) != "", &r.APIVersion,
			"apiVersion must be v1 or group/version, not %q", r.APIVersion)
		group := schema.ParseGroupKind(r.Kind).Group
		v.require(group == "" || group == groupOf(r.APIVersion), &r.APIVersion,
			"apiVersion %s and kind %s name different groups", r.APIVersion, r.Kind)
	}
}

func (v *validator) refWithKind(r *Ref, field any) {
	v.require(r.Kind != "", field, "object needs a kind")
	v.ref(r)
}
