package export

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// longAgo is the lastTransitionTime of a condition that was written without one.
const longAgo = "2000-01-01T00:00:00Z"

var serverNamespaces = []string{"", "default", "kube-system", "kube-public", "kube-node-lease"}

// apply has kuttl create or patch the objects, and kubectl write their statuses.
func (c *testCase) apply(name string, objects scenario.Objects) {
	for len(objects) > 0 {
		// kuttl does not wait for a CRD that a step applies, so what follows one goes in the next step.
		n := slices.IndexFunc(objects, func(obj scenario.Object) bool { return (obj.GetKind() == crdKind) != (objects[0].GetKind() == crdKind) })
		if n < 0 {
			n = len(objects)
		}
		c.applyTogether(name, objects[:n])
		if objects[0].GetKind() == crdKind {
			c.run("served")
		}
		objects = objects[n:]
	}
}

func (c *testCase) applyTogether(name string, objects scenario.Objects) {
	var manifests []any
	var statuses []string
	for _, obj := range objects {
		c.checkObject(obj)
		kind, ref := c.kinds.of(obj), refTo(obj)
		namespace := object.Key{Kind: "Namespace", Name: obj.GetNamespace()}
		if !slices.Contains(serverNamespaces, namespace.Name) && c.applied[namespace] == nil {
			c.applied[namespace] = map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": namespace.Name}}
			manifests = append(manifests, c.applied[namespace])
		}
		previous, known := c.applied[kind.key(ref)]
		if known && previous == nil {
			c.run(quote(append([]string{"kubectl", "wait", "--for=delete", fmt.Sprintf("--timeout=%ds", c.within())}, kind.target(ref)...)...))
		}
		wanted := prepare(obj)
		if wanted["status"] == nil && previous["status"] != nil && kind.hasStatus {
			wanted["status"] = previous["status"]
		}
		c.applied[kind.key(ref)] = wanted
		manifest := withRemovals(wanted, previous)
		if kind.hasStatus {
			if status, _ := obj.Object["status"].(map[string]any); len(status) > 0 {
				statuses = append(statuses, c.patchLine(kind, ref, "status", "merge", map[string]any{"status": manifest["status"]}))
			}
			delete(manifest, "status")
		}
		manifests = append(manifests, manifest)
	}
	c.open(name).objects = manifests
	for _, line := range statuses {
		c.run(line)
	}
}

func (c *testCase) checkObject(obj scenario.Object) {
	if obj.GroupVersionKind().Group == "kuttl.dev" || obj.GetKind() == "TestStep" {
		c.gaps.add(obj.Source, "", "a "+obj.GetKind()+", which kuttl would take for its own")
	}
	if len(obj.GetOwnerReferences()) > 0 {
		c.gaps.add(obj.Source, "", fmt.Sprintf("the ownerReferences of %s: kuttl cannot fill in their uids", object.KeyOf(obj.Unstructured)))
	}
}

// prepare returns a copy of a manifest with what a run would fill in.
func prepare(obj scenario.Object) map[string]any {
	manifest := runtime.DeepCopyJSON(obj.Object)
	stampConditions(manifest["status"])
	// Left as stringData, a key that a later version omits would stay.
	if texts, found, _ := unstructured.NestedStringMap(manifest, "stringData"); found && object.KeyOf(obj.Unstructured).IsCore("Secret") {
		for key, text := range texts {
			_ = unstructured.SetNestedField(manifest, base64.StdEncoding.EncodeToString([]byte(text)), "data", key)
		}
		delete(manifest, "stringData")
	}
	return manifest
}

func stampConditions(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			stampConditions(item)
		}
	case map[string]any:
		for _, member := range value {
			stampConditions(member)
		}
		conditions, _ := value["conditions"].([]any)
		for _, condition := range conditions {
			if condition, ok := condition.(map[string]any); ok && condition["lastTransitionTime"] == nil {
				condition["lastTransitionTime"] = longAgo
			}
		}
	}
}

// withRemovals adds a null for each field that only the previous version has, since kuttl sends a merge patch.
func withRemovals(wanted, previous map[string]any) map[string]any {
	patch := map[string]any{}
	maps.Copy(patch, wanted)
	for name, old := range previous {
		value, kept := wanted[name]
		members, isMap := value.(map[string]any)
		if oldMembers, wasMap := old.(map[string]any); wasMap && isMap {
			patch[name] = withRemovals(members, oldMembers)
		} else if !kept {
			patch[name] = nil
		}
	}
	return patch
}

func asObject(manifest map[string]any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: manifest}
}

func refTo(obj scenario.Object) scenario.Ref {
	return scenario.Ref{APIVersion: obj.GetAPIVersion(), Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName()}
}
