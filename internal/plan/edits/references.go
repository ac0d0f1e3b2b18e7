package edits

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

var referring = regexp.MustCompile(`(?i)(secret|configMap|serviceAccount|priorityClass)(Key)?(Name|Ref|Selector)?s?$`)

// referredKind returns the kind that a field of some name refers to, or "".
func referredKind(name string) string {
	match := referring.FindStringSubmatch(name)
	for _, kind := range []string{"Secret", "ConfigMap", "ServiceAccount", "PriorityClass"} {
		if match != nil && strings.EqualFold(match[1], kind) {
			return kind
		}
	}
	return ""
}

func (i *inventor) namespace() string { return cmp.Or(i.sample.Object.GetNamespace(), "default") }

// reference returns the name of one of two objects of a kind, which it adds to the sample's needs. It gives "" for no kind.
func (i *inventor) reference(kind string, nth int) string {
	if kind == "" {
		return ""
	}
	nth = nth%2 + 1
	obj := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": kind}}
	obj.SetName(fmt.Sprintf("x-%s-%d", strings.ToLower(kind), nth))
	obj.SetNamespace(i.namespace())
	switch kind {
	case "Secret":
		obj.Object["stringData"] = map[string]any{"token": i.Text, "username": i.Text, "password": i.Text}
	case "ConfigMap":
		obj.Object["data"] = map[string]any{"token": obj.GetName()}
	case "PriorityClass":
		obj.SetAPIVersion("scheduling.k8s.io/v1")
		obj.SetNamespace("")
		obj.Object["value"] = int64(nth)
	}
	i.need(obj)
	return obj.GetName()
}

func (i *inventor) need(obj *unstructured.Unstructured) {
	if !slices.ContainsFunc(i.sample.Needs, func(known *unstructured.Unstructured) bool { return object.KeyOf(known) == object.KeyOf(obj) }) {
		i.sample.Needs = append(i.sample.Needs, obj)
	}
}

// referencesLike returns, for a value that names some of the user's objects, one that names copies of them, and one that names nothing.
func (i *inventor) referencesLike(own any) (values []any, dangling any) {
	members, isBlock := own.(map[string]any)
	name, _ := own.(string)
	if isBlock {
		name, _ = members["name"].(string)
	}
	naming := func(name string) any {
		if !isBlock {
			return name
		}
		other := maps.Clone(members)
		other["name"] = name
		return other
	}
	for _, named := range i.Others {
		if named.GetName() == name && !object.KeyOf(named).IsCore("Namespace") {
			twin := named.DeepCopy()
			twin.SetName(name + "-2")
			i.need(twin)
			values, dangling = []any{naming(twin.GetName())}, naming(name+"-missing")
		}
	}
	return values, dangling
}
