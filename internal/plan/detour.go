package plan

import (
	"encoding/base64"
	"reflect"
	"regexp"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// Detour returns a spec whose last update is made from other old values, and whether there are any that can be told
// from the manifests alone. If the two do not end alike, an old value shows through.
func Detour(spec scenario.Spec) (scenario.Spec, bool) {
	spec = Plain(spec)
	spec.Expect, spec.Given, spec.Steps = nil, slices.Clone(spec.Given), slices.Clone(spec.Steps)
	var versions []*scenario.Object
	for i := range spec.Given {
		versions = append(versions, &spec.Given[i])
	}
	for i := range spec.Steps {
		spec.Steps[i].Apply = slices.Clone(spec.Steps[i].Apply)
		for j := range spec.Steps[i].Apply {
			versions = append(versions, &spec.Steps[i].Apply[j])
		}
	}
	for i, update := range slices.Backward(versions) {
		for _, old := range slices.Backward(versions[:i]) {
			if keyOf(*old) == keyOf(*update) {
				before := old.Unstructured
				content := third(before.Object, update.Object, schemaIn(spec.CRDs, *old), keyOf(*old).IsCore("Secret")).(map[string]any)
				old.Unstructured = &unstructured.Unstructured{Object: content}
				return spec, !reflect.DeepEqual(old.Object, before.Object)
			}
		}
	}
	return spec, false
}

var lastNumber = regexp.MustCompile(`\d{1,9}(\D*)$`)

// third returns an old value with each text and number that an update changes replaced by one that neither has.
func third(old, update any, schema map[string]any, isSecret bool) any {
	if reflect.DeepEqual(old, update) {
		return old
	}
	if choices, isEnum := schema["enum"].([]any); isEnum {
		i := slices.IndexFunc(choices, func(choice any) bool {
			return !reflect.DeepEqual(choice, old) && !reflect.DeepEqual(choice, update)
		})
		if i < 0 {
			return old
		}
		return choices[i]
	}
	switch old := old.(type) {
	case map[string]any:
		members, _ := update.(map[string]any)
		others := map[string]any{}
		for name, member := range old {
			others[name] = third(member, members[name], object.Field[map[string]any](schema, "properties", name), isSecret)
		}
		return others
	case []any:
		items, _ := update.([]any)
		others := slices.Clone(old)
		for i, item := range old {
			if !slices.ContainsFunc(items, func(kept any) bool { return reflect.DeepEqual(kept, item) }) {
				var replacement any
				if i < len(items) {
					replacement = items[i]
				}
				others[i] = third(item, replacement, object.Field[map[string]any](schema, "items"), isSecret)
			}
		}
		return others
	case int64:
		current, _ := update.(int64)
		if low, high := min(old, current), max(old, current); high-low > 1 {
			// That is within any bounds.
			return low + 1
		}
		return max(old, current) + 1
	case string:
		current, _ := update.(string)
		return thirdText(old, current, isSecret)
	}
	return old
}

// thirdText keeps the form of a text, so that an image stays an image and a quantity a quantity.
func thirdText(old, update string, isSecret bool) string {
	if isSecret {
		// This is valid in data and in stringData.
		return base64.StdEncoding.EncodeToString([]byte(OtherText + "-before"))
	}
	at := lastNumber.FindStringSubmatchIndex(old)
	if at == nil {
		return "x" + old
	}
	number, _ := strconv.Atoi(old[at[0]:at[2]])
	for {
		number++
		if other := old[:at[0]] + strconv.Itoa(number) + old[at[2]:]; other != update {
			return other
		}
	}
}
