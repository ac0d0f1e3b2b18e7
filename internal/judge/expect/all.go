package expect

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/scenario"
)

// CheckAll returns a miss for each part of an expectation that is not true, since each may have a cause of its own.
func CheckAll(e scenario.Expectation, objects []*unstructured.Unstructured) []Miss {
	first := Check(e, objects)
	if first == nil {
		return nil
	}
	misses := []Miss{*first}
	for _, part := range partsOf(e) {
		miss := Check(part, objects)
		if miss != nil && !slices.ContainsFunc(misses, func(m Miss) bool { return m.Object == miss.Object && m.Field == miss.Field }) {
			miss.Expectation = e
			misses = append(misses, *miss)
		}
	}
	return misses
}

// partsOf returns an expectation for each field, and for the CEL rule. A forbidden combination has no parts.
func partsOf(e scenario.Expectation) (parts []scenario.Expectation) {
	if e.Absent {
		return nil
	}
	for _, leaf := range leaves(e.Fields) {
		parts = append(parts, scenario.Expectation{Object: e.Object, Count: e.Count, Fields: leaf})
	}
	if e.CEL != "" {
		parts = append(parts, scenario.Expectation{Object: e.Object, Count: e.Count, CEL: e.CEL})
	}
	return parts
}

func leaves(fields map[string]any) (all []map[string]any) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		inner, _ := fields[name].(map[string]any)
		if len(inner) == 0 {
			all = append(all, map[string]any{name: fields[name]})
		}
		for _, leaf := range leaves(inner) {
			all = append(all, map[string]any{name: leaf})
		}
	}
	return all
}
