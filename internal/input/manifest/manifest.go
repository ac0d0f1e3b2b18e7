// Package manifest reads Kubernetes objects from files, folders and kustomizations.
package manifest

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/object"
)

// Manifest is an object and the place where it was written.
type Manifest struct {
	*unstructured.Unstructured
	File string
	Line int
}

// FromNode returns the object in a document, or the items of a List, without what a server adds.
func FromNode(n *yamltree.Node) ([]Manifest, error) {
	return fromNode(n, "", "")
}

// fromNode takes the apiVersion and kind that the items of a typed list leave out.
func fromNode(n *yamltree.Node, apiVersion, kind string) ([]Manifest, error) {
	if n.Kind != yamltree.Map {
		return nil, n.Errorf("expected an object with apiVersion, kind and metadata, but this is %s", n.Shape())
	}
	itemKind, isList := strings.CutSuffix(n.Str("kind"), "List")
	if items := n.Get("items"); isList && items != nil && n.Str("metadata", "name") == "" {
		if items.Kind != yamltree.List && !items.IsNull() {
			return nil, items.Errorf("items must be a list, but it is %s", items.Shape())
		}
		var all []Manifest
		for _, item := range items.Items {
			found, err := fromNode(item, n.Str("apiVersion"), itemKind)
			if err != nil {
				return nil, err
			}
			all = append(all, found...)
		}
		return all, nil
	}
	obj := &unstructured.Unstructured{Object: n.Plain().(map[string]any)}
	if kind != "" && obj.GetKind() == "" && obj.GetAPIVersion() == "" {
		obj.SetAPIVersion(apiVersion)
		obj.SetKind(kind)
	}
	if err := checkMetadata(n); err != nil {
		return nil, err
	}
	if err := object.CheckIdentity(obj); err != nil {
		return nil, n.Errorf("%w", err)
	}
	strip(obj)
	return []Manifest{{Unstructured: obj, File: n.File, Line: n.Line}}, nil
}

// checkMetadata refuses what the accessors of Unstructured would silently read as empty.
func checkMetadata(n *yamltree.Node) error {
	texts := []*yamltree.Node{n.Get("metadata", "name"), n.Get("metadata", "namespace")}
	for _, name := range []string{"labels", "annotations"} {
		entries := n.Get("metadata", name)
		if entries.IsNull() {
			continue
		}
		if entries.Kind != yamltree.Map {
			return entries.Errorf("metadata.%s must be a map, but it is %s", name, entries.Shape())
		}
		for _, entry := range entries.Fields {
			texts = append(texts, entry.Value)
		}
	}
	for _, text := range texts {
		if text.IsNull() {
			continue
		}
		if _, ok := text.Value.(string); !ok {
			return text.Errorf("names, labels and annotations must be text, but this is %s; put it in quotes", text.Shape())
		}
	}
	return nil
}
