package expect

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"
)

func compareFields(fields map[string]any, s candidate) *difference {
	want, err := plain(fields)
	if err != nil {
		return &difference{want: "fields that JSON can hold", got: "others", undecided: true}
	}
	m := subset(want, s.content, "")
	if m == nil {
		return nil
	}
	d := &difference{field: m.path, want: show(m.want), got: show(m.got)}
	if isHidden(s, m.path) {
		if m.want != nil {
			d.want = "the given value"
		}
		if m.got != nil {
			d.got = "a value"
		}
		if m.want != nil && m.got != nil {
			d.got = "another value"
		}
	}
	return d
}

// forbiddenField names the first of the fields, all of which the candidate has.
func forbiddenField(fields map[string]any, s candidate) difference {
	want, _ := plain(fields)
	path := ""
	for inner, _ := want.(map[string]any); len(inner) > 0; inner, _ = want.(map[string]any) {
		key := slices.Min(slices.Collect(maps.Keys(inner)))
		path, want = child(path, key), inner[key]
	}
	if want != nil && isHidden(s, path) {
		return difference{field: path, want: "not the given value", got: "that value"}
	}
	return difference{field: path, want: "not " + show(want), got: show(want)}
}

// isHidden covers annotations too, since kubectl copies a Secret's data into one.
func isHidden(s candidate, path string) bool {
	return s.isSecret() && (strings.HasPrefix(path, "data") || strings.HasPrefix(path, "stringData") ||
		strings.Contains(path, "last-applied-configuration"))
}

// plain turns values built in Go, such as an int or a []string, into those of decoded JSON.
func plain(value any) (result any, err error) {
	data, err := json.Marshal(value)
	if err == nil {
		err = kjson.Unmarshal(data, &result)
	}
	return result, err
}

type mismatch struct {
	path      string
	want, got any
}

func subset(want, got any, path string) *mismatch {
	differs := &mismatch{path, want, got}
	switch want := want.(type) {
	case map[string]any:
		fields, isMap := got.(map[string]any)
		// Below a missing map the search goes on, so that null matches and a miss names the leaf.
		if !isMap && (got != nil || len(want) == 0) {
			return differs
		}
		for _, key := range slices.Sorted(maps.Keys(want)) {
			if m := subset(want[key], fields[key], child(path, key)); m != nil {
				return m
			}
		}
	case []any:
		// Servers and clients leave out empty lists, so a missing list counts as one.
		items, isList := got.([]any)
		if !isList && got != nil || len(items) != len(want) {
			return differs
		}
		for i := range want {
			if m := subset(want[i], items[i], fmt.Sprintf("%s[%d]", path, i)); m != nil {
				return m
			}
		}
	default:
		if a, b := number(want), number(got); want != got && (a == nil || b == nil || a.Cmp(b) != 0) {
			return differs
		}
	}
	return nil
}

func child(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

// number returns the exact value of a number, and nil for anything else.
func number(value any) *big.Rat {
	switch value := value.(type) {
	case int:
		return big.NewRat(int64(value), 1)
	case int64:
		return big.NewRat(value, 1)
	case float64:
		return new(big.Rat).SetFloat64(value)
	}
	return nil
}

func show(value any) string {
	switch value := value.(type) {
	case nil:
		return "absent"
	case string:
		return strconv.Quote(value)
	case map[string]any:
		return "a map"
	case []any:
		return fmt.Sprintf("a list of %d", len(value))
	}
	return fmt.Sprint(value)
}
