package state

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

// fields maps a path such as status.conditions[Ready].reason to its value.
type fields map[string]value

// value is one field, at three removes from what the server holds.
type value struct {
	raw string
	// named has UIDs and random names replaced, and timeless the times too.
	named, timeless string
	// isSetting says that it is a number or a switch that Kubernetes itself acts on.
	isSetting bool
}

func verbatim(text string) value { return value{raw: text, named: text, timeless: text} }

// shown tells an empty value from an absent one.
func (f fields) shown(path string) string {
	if v, ok := f[path]; ok {
		return cmp.Or(v.named, `""`)
	}
	return ""
}

// digest is equal for fields that differ only in times, identities and the order of lists.
func (f fields) digest() string {
	var text strings.Builder
	for _, path := range slices.Sorted(maps.Keys(f)) {
		if !isOrder(path) {
			fmt.Fprintf(&text, "%q=%q ", path, f[path].timeless)
		}
	}
	return text.String()
}

const (
	// Terminating is the field that an object has while it waits for its finalizers.
	Terminating = "metadata.deletionTimestamp"
	// orderSuffix makes a field of the order of a list's items, which are compared apart from it.
	orderSuffix = "[(order)]"
)

func isOrder(path string) bool { return strings.HasSuffix(path, orderSuffix) }

type flattener struct {
	fields     fields
	generation int64
	normalize  func(string) value
	builtIn    bool
	// opens is how many documents, one inside the other, are still taken apart.
	opens int
	// inDocument says that this is the content of one, and secret that no value of it may get into a path.
	inDocument, secret bool
}

// flatten lists the fields of obj that the server does not set by itself.
func flatten(obj *unstructured.Unstructured, normalize func(string) value) fields {
	key := object.KeyOf(obj)
	f := flattener{fields: fields{}, generation: obj.GetGeneration(), normalize: normalize, builtIn: key.IsBuiltIn()}
	for name, value := range obj.Object {
		switch {
		case name == "apiVersion" || name == "kind" || name == "metadata":
		case name == "data" && key.IsCore("Secret"), name == "binaryData" && key.IsCore("ConfigMap"):
			f.add(name, asText(value))
		default:
			f.add(name, value)
		}
	}
	metadata, _ := obj.Object["metadata"].(map[string]any)
	for _, name := range []string{"labels", "annotations", "finalizers", "ownerReferences"} {
		f.add("metadata."+name, metadata[name])
	}
	delete(f.fields, "metadata.annotations.kubectl.kubernetes.io/last-applied-configuration")
	if obj.GetDeletionTimestamp() != nil {
		f.fields[Terminating] = verbatim("set")
	}
	return f.fields
}

// asText decodes those of the values that are text in base64.
func asText(data any) map[string]any {
	values, _ := data.(map[string]any)
	values = maps.Clone(values)
	for name, value := range values {
		if text, err := base64.StdEncoding.DecodeString(fmt.Sprint(value)); err == nil && utf8.Valid(text) {
			values[name] = string(text)
		}
	}
	return values
}

func (f flattener) add(path string, content any) {
	switch content := content.(type) {
	case nil:
	case map[string]any:
		if f.secret {
			content = concealed(content)
		}
		f.addMap(path, content)
	case []any:
		f.addList(path, content)
	case string:
		if f.addDocument(path, content) == "" {
			f.fields[path] = f.normalize(content)
		}
	case float64:
		f.fields[path] = f.normalize(strconv.FormatFloat(content, 'f', -1, 64))
	default:
		v := f.normalize(fmt.Sprint(content))
		v.isSetting = f.builtIn && !strings.HasPrefix(path, "status.")
		f.fields[path] = v
		if isOwnGeneration(path) {
			f.fields[path] = verbatim(map[bool]string{true: "current", false: "stale"}[content == f.generation])
		}
	}
}

// isOwnGeneration knows the fields that the API conventions define as the generation that a status describes.
func isOwnGeneration(path string) bool {
	return path == "status.observedGeneration" ||
		strings.HasPrefix(path, "status.conditions[") && strings.HasSuffix(path, "].observedGeneration")
}

// addMap takes the members whose keys are alike, as are the names of a workload's Pods, for the items of a list.
func (f flattener) addMap(path string, members map[string]any) {
	var alike map[string][]any
	for name, member := range members {
		if steady := f.normalize(name).timeless; steady == name {
			f.add(path+"."+name, member)
		} else if alike == nil {
			alike = map[string][]any{steady: {member}}
		} else {
			alike[steady] = append(alike[steady], member)
		}
	}
	for name, items := range alike {
		if len(items) == 1 {
			f.add(path+"."+name, items[0])
		} else {
			f.addByContent(path+"."+name, items)
		}
	}
}

func (f flattener) addList(path string, items []any) {
	ids := f.identities(items)
	switch {
	case ids != nil && f.secret:
		ids = ranks(ids)
	case ids == nil && f.inDocument && slices.ContainsFunc(items, isMap):
		// Sorted by their content, a random member would decide the numbers.
		for i := range items {
			ids = append(ids, strconv.Itoa(i))
		}
	}
	for i, id := range ids {
		f.add(path+"["+id+"]", items[i])
	}
	if ids == nil {
		ids = f.addByContent(path, items)
	}
	if len(items) > 1 {
		f.fields[path+orderSuffix] = verbatim(strings.Join(ids, ","))
	}
}

func isMap(item any) bool {
	_, is := item.(map[string]any)
	return is
}

// identities returns the member that tells the items apart, if one does.
func (f flattener) identities(items []any) []string {
	candidates := []string{"type", "name"}
	if len(items) > 0 && f.inDocument {
		// A type is a setting like any other there, and a name may be job_name or userName.
		first, _ := items[0].(map[string]any)
		candidates = slices.DeleteFunc(slices.Sorted(maps.Keys(first)), func(member string) bool {
			return !strings.HasSuffix(strings.ToLower(member), "name")
		})
	}
	for _, member := range candidates {
		ids, distinct := make([]string, len(items)), map[string]bool{"": true}
		for i, item := range items {
			members, _ := item.(map[string]any)
			id, _ := members[member].(string)
			ids[i] = f.normalize(id).timeless
			distinct[ids[i]] = true
		}
		if len(distinct) == len(items)+1 {
			return ids
		}
	}
	return nil
}

// addByContent numbers the items in the order of their content, and returns the numbers.
func (f flattener) addByContent(path string, items []any) []string {
	flat, digests := make([]fields, len(items)), make([]string, len(items))
	for i, item := range items {
		flat[i] = fields{}
		own := f
		own.fields = flat[i]
		own.add("", item)
		digests[i] = flat[i].digest()
	}
	ids := ranks(digests)
	for i, item := range flat {
		for rest, v := range item {
			f.fields[path+"["+ids[i]+"]"+rest] = v
		}
	}
	return ids
}

// ranks gives each text its position among the sorted texts.
func ranks(texts []string) []string {
	order := make([]int, len(texts))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return strings.Compare(texts[a], texts[b]) })
	positions := make([]string, len(texts))
	for position, i := range order {
		positions[i] = strconv.Itoa(position)
	}
	return positions
}
