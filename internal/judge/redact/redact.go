// Package redact keeps the values of Secrets out of text that is reported.
package redact

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

// Mask stands in place of a value.
const Mask = "[redacted]"

// Shorter values occur in any text by chance, so masking them would show what they are.
const minLength = 4

// Values is a set of Secret values, in each form in which a program may print them.
type Values map[string]struct{}

// Learn adds the values of obj, if it is a Secret.
func (v Values) Learn(obj *unstructured.Unstructured) {
	if obj == nil || !object.KeyOf(obj).IsCore("Secret") {
		return
	}
	encoded, _, _ := unstructured.NestedStringMap(obj.Object, "data")
	for _, value := range encoded {
		if decoded, err := base64.StdEncoding.DecodeString(value); err == nil {
			v.add(string(decoded))
		}
	}
	plain, _, _ := unstructured.NestedStringMap(obj.Object, "stringData")
	for _, value := range plain {
		v.add(value)
	}
}

func (v Values) add(value string) {
	if len(value) < minLength {
		return
	}
	quoted, _ := json.Marshal(value)
	forms := []string{
		value,
		base64.StdEncoding.EncodeToString([]byte(value)),
		string(quoted[1 : len(quoted)-1]),
		strings.Trim(fmt.Sprintf("%q", value), `"`),
		strings.Trim(fmt.Sprintf("%d", []byte(value)), "[]"),
		fmt.Sprintf("%x", value),
	}
	// Output is recorded line by line.
	for line := range strings.Lines(value) {
		forms = append(forms, strings.TrimSpace(line))
	}
	for _, form := range forms {
		if len(form) >= minLength {
			v[form] = struct{}{}
		}
	}
}

// Replacer masks the values of all the sets.
func Replacer(sets ...Values) *strings.Replacer {
	var forms []string
	for _, set := range sets {
		forms = slices.AppendSeq(forms, maps.Keys(set))
	}
	// Longest first, so that a value which begins with another is masked whole.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, form := range forms {
		pairs = append(pairs, form, Mask)
	}
	return strings.NewReplacer(pairs...)
}
