package expect

import (
	"encoding/base64"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

// candidate is an object or document as checks see it.
type candidate struct {
	key     object.Key
	content any
}

func (c candidate) isSecret() bool { return c.key.Kind == "Secret" && c.key.Group == "" }

// candidateOf gives a Secret its decoded data as stringData, and leaves obj as it is.
func candidateOf(obj *unstructured.Unstructured) candidate {
	c := candidate{key: object.KeyOf(obj), content: obj.Object}
	if !c.isSecret() {
		return c
	}
	decoded := map[string]any{}
	data, _ := obj.Object["data"].(map[string]any)
	for name, value := range data {
		text, _ := value.(string)
		if plain, err := base64.StdEncoding.DecodeString(text); err == nil {
			decoded[name] = string(plain)
		}
	}
	content := maps.Clone(obj.Object)
	content["stringData"] = decoded
	c.content = content
	return c
}

// lazyViews returns the value of CEL's objects, in key order. Few expressions need it.
func lazyViews(objects []*unstructured.Unstructured) func() []any {
	return sync.OnceValue(func() []any {
		all := make([]candidate, len(objects))
		for i, obj := range objects {
			all[i] = candidateOf(obj)
		}
		slices.SortFunc(all, func(a, b candidate) int { return a.key.Compare(b.key) })
		views := make([]any, len(all))
		for i, c := range all {
			views[i] = c.content
		}
		return views
	})
}

// lookup returns the value at a path of keys, or nil.
func lookup(value any, path ...string) any {
	for _, key := range path {
		fields, _ := value.(map[string]any)
		value = fields[key]
	}
	return value
}
