package state

import (
	"maps"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/model/object"
)

// maxNesting bounds the documents inside documents that are opened.
const maxNesting = 4

// holdsData reports whether a field is one of the values of a Secret or a ConfigMap, or a part of one.
func holdsData(key object.Key, field string) bool {
	return (key.IsCore("Secret") || key.IsCore("ConfigMap")) &&
		(strings.HasPrefix(field, "data.") || strings.HasPrefix(field, "binaryData."))
}

// Whole returns the field without the path to a part of its value: data.config for data.config[yaml].port.
func (p Place) Whole() string {
	if !holdsData(p.Alias, p.Field) {
		return p.Field
	}
	whole, _, _ := strings.Cut(p.Field, "[")
	return whole
}

// partsOf returns the parts of one of the entry's values and their format, which is empty if it has none.
func (e entry) partsOf(path string) (parts fields, format string) {
	f := flattener{fields: fields{}, normalize: e.normalize, opens: maxNesting, secret: object.KeyOf(e.obj).IsCore("Secret")}
	return f.fields, f.addDocument(path, e.fields[path].raw)
}

// opened returns the fields of two versions of an object, with its parts in place of each value that differs in a part.
// One that differs only in its comments or its layout stays whole.
func opened(a, b entry) (fields, fields) {
	first, second := maps.Clone(a.fields), maps.Clone(b.fields)
	for path, one := range a.fields {
		other, inBoth := b.fields[path]
		if !inBoth || one.raw == other.raw || !holdsData(object.KeyOf(a.obj), path) {
			continue
		}
		ours, format := a.partsOf(path)
		theirs, otherFormat := b.partsOf(path)
		if format == "" || format != otherFormat || maps.Equal(ours, theirs) {
			continue
		}
		delete(first, path)
		delete(second, path)
		maps.Copy(first, ours)
		maps.Copy(second, theirs)
	}
	return first, second
}

// isRearranged reports whether two values are one document, with its members in another order or packed at another time.
func isRearranged(a, b entry, path string) bool {
	if !holdsData(object.KeyOf(a.obj), path) || a.fields[path].raw == "" || b.fields[path].raw == "" {
		return false
	}
	letters := func(e entry) []byte {
		text, _ := unpacked(e.fields[path].raw)
		return slices.Sorted(slices.Values([]byte(text)))
	}
	ours, format := a.partsOf(path)
	theirs, _ := b.partsOf(path)
	return format != "" && maps.Equal(ours, theirs) && slices.Equal(letters(a), letters(b))
}

// addDocument adds the parts of a text, and returns their format. It adds nothing for a text that is no document.
func (f flattener) addDocument(path, text string) (format string) {
	if f.opens == 0 {
		return ""
	}
	f.opens--
	f.inDocument = true
	if inner, packed := unpacked(text); packed {
		f.add(path+"[gzip]", inner)
		return "gzip"
	}
	content, format := decoded(text)
	if format != "" {
		f.add(path+"["+format+"]", content)
	}
	return format
}

// concealed returns the members of a map in a Secret, with those whose key may itself be secret in a list under *.
func concealed(members map[string]any) map[string]any {
	shown := map[string]any{}
	var others []any
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if isPlainName(key) {
			shown[key] = members[key]
		} else {
			others = append(others, map[string]any{"key": key, "value": members[key]})
		}
	}
	if others != nil {
		shown["*"] = others
	}
	return shown
}
