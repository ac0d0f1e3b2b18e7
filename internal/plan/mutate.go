package plan

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// New values owe nothing to the old ones of a Secret, which must not reach a replay file by this road.
const (
	// OtherText is no secret, even where it has been put in a Secret.
	OtherText   = "changed-by-reconverge"
	otherNumber = "4242"
)

// stripped returns obj without a field, and whether that held anything.
func stripped(obj scenario.Object, field ...string) (scenario.Object, bool) {
	content, _, _ := unstructured.NestedMap(obj.Object, field...)
	obj.Unstructured = obj.DeepCopy()
	unstructured.RemoveNestedField(obj.Object, field...)
	return obj, len(content) > 0
}

// withOtherValues returns a Secret or ConfigMap with new values of the same shape, and whether it could make any.
func withOtherValues(obj scenario.Object) (scenario.Object, bool) {
	key := keyOf(obj)
	if immutable, _ := obj.Object["immutable"].(bool); immutable || !key.IsCore("Secret") && !key.IsCore("ConfigMap") {
		return obj, false
	}
	obj.Unstructured = obj.DeepCopy()
	changed := false
	for _, field := range []string{"data", "stringData"} {
		values, _ := obj.Object[field].(map[string]any)
		for name, value := range values {
			text, _ := value.(string)
			if other, ok := otherValue(key, field, text); ok {
				values[name], changed = other, true
			}
		}
	}
	return obj, changed
}

func otherValue(key object.Key, field, value string) (string, bool) {
	if key.IsCore("ConfigMap") {
		return otherSetting(value), true
	}
	encode := func(text string) string { return text }
	if field == "data" {
		decoded, _ := base64.StdEncoding.DecodeString(value)
		value, encode = string(decoded), func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	}
	if _, err := strconv.Atoi(value); err == nil {
		return encode(otherNumber), true
	}
	// A certificate or a document replaced by a word would test validation, not propagation.
	return encode(OtherText), !isDocument(value)
}

func otherSetting(value string) string {
	if number, err := strconv.Atoi(value); err == nil {
		return strconv.Itoa(number + 1)
	}
	switch {
	case value == "true" || value == "false":
		return strconv.FormatBool(value == "false")
	case isDocument(value):
		return value + "\n"
	}
	return value + "-changed"
}

func isDocument(value string) bool {
	return strings.Contains(strings.TrimSpace(value), "\n") || json.Valid([]byte(value))
}

// editOf returns a merge patch that changes what an object is for, or nil if it sees no field to change.
func editOf(obj *unstructured.Unstructured) map[string]any {
	key := object.KeyOf(obj)
	if data, _ := obj.Object["data"].(map[string]any); len(data) > 0 && (key.IsCore("Secret") || key.IsCore("ConfigMap")) {
		value := OtherText
		if key.IsCore("Secret") {
			value = base64.StdEncoding.EncodeToString([]byte(value))
		}
		return map[string]any{"data": map[string]any{slices.Min(slices.Collect(maps.Keys(data))): value}}
	}
	spec, _ := obj.Object["spec"].(map[string]any)
	if replicas, ok := spec["replicas"].(int64); ok {
		return map[string]any{"spec": map[string]any{"replicas": replicas + 1}}
	}
	if selector, _ := spec["selector"].(map[string]any); key.IsCore("Service") && len(selector) > 0 {
		return map[string]any{"spec": map[string]any{"selector": map[string]any{slices.Min(slices.Collect(maps.Keys(selector))): OtherText}}}
	}
	for _, name := range slices.Sorted(maps.Keys(spec)) {
		if text, ok := spec[name].(string); ok && !key.IsBuiltIn() && len(object.TimesIn(text)) == 0 {
			return map[string]any{"spec": map[string]any{name: OtherText}}
		}
	}
	return nil
}

// SecondEdit returns a spec whose last step, a patch of a workload, is followed by one of the image, and whether it ends in a patch.
func SecondEdit(spec scenario.Spec) (scenario.Spec, bool) {
	spec = Plain(spec)
	if len(spec.Steps) == 0 || spec.Steps[len(spec.Steps)-1].Patch == nil {
		return spec, false
	}
	image := map[string]any{"op": "add", "path": "/spec/template/spec/containers/0/image", "value": OtherText}
	patch := &scenario.Patch{Object: spec.Steps[len(spec.Steps)-1].Patch.Object, JSON: []map[string]any{image}}
	spec.Expect, spec.Steps = nil, append(slices.Clip(spec.Steps), scenario.Step{Patch: patch})
	return spec, true
}
