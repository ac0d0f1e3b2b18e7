package scenario

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/reconverge/reconverge/internal/model/celexpr"
	"github.com/reconverge/reconverge/internal/model/object"
)

func describeObjects(objects Objects) string {
	return summarize(objects, func(o Object) string {
		if o.Unstructured == nil {
			return "nothing"
		}
		return object.KeyOf(o.Unstructured).String()
	})
}

func summarize[T any](items []T, describe func(T) string) string {
	switch len(items) {
	case 0:
		return "nothing"
	case 1:
		return describe(items[0])
	case 2:
		return describe(items[0]) + " and " + describe(items[1])
	}
	return fmt.Sprintf("%s and %d more", describe(items[0]), len(items)-1)
}

func withoutQuery(path string) string {
	path, _, _ = strings.Cut(path, "?")
	return path
}

// String returns a form for sentences, such as "Secret team/token" or "Pod team/* with app=web".
func (r Ref) String() string {
	key := object.Key{Kind: cmp.Or(r.Kind, "objects"), Namespace: r.Namespace, Name: r.Name}
	if r.Namespace != "" && r.Name == "" {
		key.Name = "*"
	}
	if len(r.Labels) > 0 {
		return key.String() + " with " + labels.Set(r.Labels).String()
	}
	return key.String()
}

// String returns the statement in a few words, such as "Widget team/a has Ready=True".
// It leaves out a Secret's data, and gives other values whole, so that reports can mask them.
func (e Expectation) String() string {
	subject, kind := "nothing", ""
	if e.Object != nil {
		subject, kind = e.Object.String(), e.Object.Kind
	} else if e.External != nil {
		subject = "external " + e.External.Name + " " + withoutQuery(e.External.Path)
	}
	var checks []string
	if e.Count != nil {
		checks = append(checks, fmt.Sprintf("has a count of %d", *e.Count))
	}
	if c := e.Condition; c != nil {
		text := "has " + c.Type + "=" + cmp.Or(c.Status, "True")
		if c.Reason != "" {
			text += " (" + c.Reason + ")"
		}
		checks = append(checks, text)
	}
	if len(e.Fields) > 0 {
		leaves := describeFields("", e.Fields, celexpr.MayHoldSecret(kind, ""))
		checks = append(checks, "has "+summarize(leaves, func(leaf string) string { return leaf }))
	}
	if e.CEL != "" && celexpr.MayHoldSecret(kind, e.CEL) {
		checks = append(checks, "satisfies its CEL rule")
	} else if e.CEL != "" {
		checks = append(checks, "satisfies "+strings.Join(strings.Fields(e.CEL), " "))
	}
	switch {
	case len(checks) == 0 && e.Absent:
		return subject + " is absent"
	case len(checks) == 0:
		return subject + " exists"
	case e.Absent:
		subject = "no " + subject
	}
	return subject + " " + strings.Join(checks, " and ")
}

func describeFields(path string, value any, hideValues bool) []string {
	if fields, _ := value.(map[string]any); len(fields) > 0 {
		var leaves []string
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			leaves = append(leaves, describeFields(strings.TrimPrefix(path+"."+key, "."), fields[key], hideValues)...)
		}
		return leaves
	}
	if value == nil {
		return []string{"no " + path}
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if hideValues || encoder.Encode(value) != nil {
		return []string{"the given " + path}
	}
	return []string{path + "=" + strings.TrimSpace(text.String())}
}
