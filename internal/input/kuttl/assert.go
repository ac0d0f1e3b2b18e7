package kuttl

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

func (c *conversion) expectations(s *step) ([]scenario.Expectation, error) {
	var all []scenario.Expectation
	for _, role := range []role{asserted, forbidden} {
		for _, document := range s.objects[role] {
			e, err := c.match(document, role == forbidden)
			if err != nil {
				return nil, err
			}
			if c.isVisible(*e.Object, e.Source) {
				all = append(all, e)
			}
		}
	}
	expressions, err := c.expressions(s)
	return append(all, expressions...), err
}

// isVisible warns of the objects that a run's checks cannot see.
func (c *conversion) isVisible(ref scenario.Ref, source scenario.Source) bool {
	kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
	key := object.Key{Group: kind.Group, Kind: kind.Kind}
	switch {
	case key.IsCRD(), key.IsBuiltIn() && key.Kind == "Event", key.IsCore("Namespace") && (ref.Name == "default" || strings.HasPrefix(ref.Name, "kube-")):
		c.warn(source, "this check is not made: CRDs, Events and the server's own namespaces are no part of a run's state")
		return false
	case (key.IsCore("Pod") || key.QualifiedKind() == "ReplicaSet.apps") && !c.config.StartControlPlane:
		c.warn(source, "this check of a %s may need --cluster kind: on a bare API server nothing makes or runs pods", key.Kind)
	}
	return true
}

// match converts an object of an assert or errors file.
func (c *conversion) match(document *yamltree.Node, forbids bool) (e scenario.Expectation, err error) {
	fields, _ := document.Plain().(map[string]any)
	obj := &unstructured.Unstructured{Object: fields}
	if obj.GetAPIVersion() == "" || obj.GetKind() == "" {
		return e, document.Errorf("expected an object with apiVersion and kind")
	}
	ref := c.placed(scenario.Ref{APIVersion: obj.GetAPIVersion(), Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName()})
	if ref.Name == "" {
		ref.Labels = obj.GetLabels()
	}
	delete(fields, "apiVersion")
	delete(fields, "kind")
	metadata, _ := fields["metadata"].(map[string]any)
	delete(metadata, "name")
	delete(metadata, "namespace")
	if len(ref.Labels) > 0 {
		delete(metadata, "labels")
	}
	if len(metadata) == 0 {
		delete(fields, "metadata")
	}
	e = scenario.Expectation{Object: &ref, Absent: forbids, Source: sourceOf(document)}
	switch {
	case len(fields) == 0:
	case ref.Name == "" && !forbids:
		// One match is enough for kuttl, while fields would be asked of them all.
		e.CEL = fmt.Sprintf("objects.exists(o, %s)", strings.Join(append(selects("o", ref), subset("o", fields)...), " && "))
	case needsPresence(fields):
		e.CEL = strings.Join(subset("self", fields), " && ")
	default:
		e.Fields = fields
	}
	return e, nil
}

// needsPresence reports whether a value holds a null or an empty list, which
// in a scenario's fields match an absent field, and in kuttl do not.
func needsPresence(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), needsPresence)
	case []any:
		return len(value) == 0 || slices.ContainsFunc(value, needsPresence)
	}
	return value == nil
}

// subset returns CEL for kuttl's match: maps may have more keys, and lists agree in length and order.
func subset(path string, want any) (checks []string) {
	switch want := want.(type) {
	case map[string]any:
		checks = append(checks, "type("+path+") == map")
		for _, key := range slices.Sorted(maps.Keys(want)) {
			checks = append(checks, fmt.Sprintf("%q in %s", key, path))
			checks = append(checks, subset(fmt.Sprintf("%s[%q]", path, key), want[key])...)
		}
	case []any:
		checks = append(checks, fmt.Sprintf("type(%s) == list && size(%[1]s) == %d", path, len(want)))
		for i, item := range want {
			checks = append(checks, subset(fmt.Sprintf("%s[%d]", path, i), item)...)
		}
	case string:
		checks = append(checks, path+" == "+strconv.Quote(want))
	default:
		literal, _ := json.Marshal(want)
		checks = append(checks, path+" == "+string(literal))
	}
	return checks
}

// selects returns CEL that is true of the objects that a reference selects.
func selects(variable string, ref scenario.Ref) []string {
	checks := []string{fmt.Sprintf("%s.kind == %q", variable, ref.Kind)}
	if group, _, grouped := strings.Cut(ref.APIVersion, "/"); grouped {
		checks = append(checks, fmt.Sprintf("%s.apiVersion.startsWith(%q)", variable, group+"/"))
	} else {
		checks = append(checks, fmt.Sprintf("%s.apiVersion == %q", variable, ref.APIVersion))
	}
	if ref.Namespace != "" { // The scope of a kind that a command installs is not known.
		checks = append(checks, fmt.Sprintf("%s.metadata.?namespace.orValue(%q) == %[2]q", variable, ref.Namespace))
	}
	if ref.Name != "" {
		checks = append(checks, fmt.Sprintf("%s.metadata.name == %q", variable, ref.Name))
	}
	for _, label := range slices.Sorted(maps.Keys(ref.Labels)) {
		checks = append(checks, fmt.Sprintf("%s.metadata.?labels[?%q] == optional.of(%q)", variable, label, ref.Labels[label]))
	}
	return checks
}
