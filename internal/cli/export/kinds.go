package export

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

const crdKind = "CustomResourceDefinition"

// kind is what kuttl and kubectl must be told of a kind, and a scenario may leave out.
type kind struct {
	schema.GroupVersionKind
	// hasStatus says that the status is written through a subresource.
	hasStatus bool
}

// kinds are those of a scenario's CRDs and of Kubernetes.
type kinds map[schema.GroupKind]kind

func kindsOf(spec scenario.Spec) kinds {
	all := kinds{}
	offer := func(gvk schema.GroupVersionKind, hasStatus bool) {
		if known, ok := all[gvk.GroupKind()]; !ok || version.CompareKubeAwareVersionStrings(gvk.Version, known.Version) > 0 {
			all[gvk.GroupKind()] = kind{gvk, hasStatus}
		}
	}
	for gvk := range scheme.Scheme.AllKnownTypes() {
		// The others are no longer served, or not by default, or twice.
		if !strings.ContainsAny(gvk.Version, "ab_") && gvk.Group != "events.k8s.io" {
			offer(gvk, true)
		}
	}
	offer(schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: crdKind}, true)
	define := func(crd scenario.Object) {
		versions, _, _ := unstructured.NestedFieldNoCopy(crd.Object, "spec", "versions")
		list, _ := versions.([]any)
		for _, item := range list {
			if fields, _ := item.(map[string]any); fields["storage"] == true && crd.GetKind() == crdKind {
				_, hasStatus, _ := unstructured.NestedFieldNoCopy(fields, "subresources", "status")
				offer(object.Defines(crd.Unstructured).WithVersion(fmt.Sprint(fields["name"])), hasStatus)
			}
		}
	}
	spec.Given = slices.Concat(spec.CRDs, spec.Given)
	visit(spec, define, func(scenario.Ref) {})
	return all
}

// of returns the kind of a manifest.
func (k kinds) of(obj scenario.Object) kind {
	known, ok := k[obj.GroupVersionKind().GroupKind()]
	return kind{obj.GroupVersionKind(), known.hasStatus || !ok}
}

// find returns the one kind that a reference names.
func (k kinds) find(ref scenario.Ref) (kind, error) {
	var found []kind
	for _, candidate := range slices.Collect(maps.Values(k)) {
		if (scenario.Ref{APIVersion: ref.APIVersion, Kind: ref.Kind}).MatchesName(candidate.Group, candidate.Kind, "", "") {
			found = append(found, candidate)
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case ref.APIVersion != "":
		return kind{schema.FromAPIVersionAndKind(ref.APIVersion, schema.ParseGroupKind(ref.Kind).Kind), true}, nil
	}
	return kind{}, fmt.Errorf("the kind %s without its apiVersion, as %d kinds have that name", ref.Kind, len(found))
}

// resource is the kind as kubectl takes it.
func (k kind) resource() string {
	if k.Group == "" {
		return k.Kind
	}
	return k.Kind + "." + k.Version + "." + k.Group
}

// target returns the last arguments of a kubectl command, which select what a reference without a * does.
func (k kind) target(ref scenario.Ref) (words []string) {
	if ref.Namespace != "" {
		words = append(words, "-n", ref.Namespace)
	} else if ref.Name == "" {
		words = append(words, "-A")
	}
	switch {
	case ref.Name != "":
		return append(words, "--", k.resource(), ref.Name)
	case len(ref.Labels) > 0:
		return append(words, "-l", labels.Set(ref.Labels).String(), "--", k.resource())
	}
	return append(words, "--all", "--", k.resource())
}

// key is the same for a reference with no namespace and one in default.
func (k kind) key(ref scenario.Ref) object.Key {
	key := object.Key{Group: k.Group, Kind: k.Kind, Namespace: ref.Namespace, Name: ref.Name}
	if key.Namespace == "default" {
		key.Namespace = ""
	}
	return key
}

func isNamed(ref scenario.Ref) bool {
	return ref.Name != "" && !strings.Contains(ref.Name+ref.Namespace, "*")
}

// pattern returns the POSIX expression that matches Kind.group/namespace/name for what a reference selects, labels aside.
func pattern(ref scenario.Ref) string {
	glob := func(text string) string {
		return strings.ReplaceAll(regexp.QuoteMeta(cmp.Or(text, "*")), `\*`, "[^/ ]*")
	}
	kind, namespace := schema.ParseGroupKind(ref.Kind), glob(ref.Namespace)
	if ref.Namespace == "" && ref.Name != "" {
		namespace = "(default)?"
	}
	group := cmp.Or(kind.Group, schema.FromAPIVersionAndKind(ref.APIVersion, "").Group)
	return glob(kind.Kind) + `\.` + glob(group) + "/" + namespace + "/" + glob(ref.Name)
}
