package scenariofile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// Marshal returns the scenario as one self-contained YAML document that [Load]
// reads back. Its objects are inline, Secrets with their data.
func Marshal(s *scenario.Scenario) ([]byte, error) { return new(encoder).write(s) }

func (e *encoder) write(s *scenario.Scenario) ([]byte, error) {
	whole := *s
	whole.APIVersion, whole.Kind = cmp.Or(s.APIVersion, scenario.APIVersion), cmp.Or(s.Kind, scenario.Kind)
	root := e.value(reflect.ValueOf(whole))
	if e.shortener != nil {
		e.withhold(member(root, "spec"), place{})
	}
	if e.err != nil {
		return nil, s.Source.Errorf("the scenario cannot be written: %w", e.err)
	}
	return yamltree.Write(root)
}

// encoder keeps the first error, so that its methods can nest.
type encoder struct {
	err error
	// dropsProse leaves the descriptions out of CRDs.
	dropsProse bool
	// shortener is nil where every object is written out.
	shortener *shortener
}

func (e *encoder) value(v reflect.Value) *yaml.Node {
	if v.Kind() == reflect.Interface {
		return e.data(v.Interface())
	}
	if e.shortener != nil && v.Kind() == reflect.Struct {
		// Others may have read it, as they do a kuttl suite.
		if source := v.FieldByName("Source"); source.IsValid() {
			e.shortener.library.NoteFile(source.Interface().(scenario.Source).File)
		}
	}
	switch typed := v.Interface().(type) {
	case metav1.Duration:
		return yamltree.Text(typed.Duration.String())
	case scenario.Object:
		if typed.Unstructured == nil {
			return e.data(nil)
		}
		if e.dropsProse && typed.IsCRD() {
			typed.Unstructured = typed.DeepCopy()
			dropDescriptions("", typed.Object["spec"])
		}
		return e.data(typed.Object)
	case scenario.Exec:
		if typed.Dir != "" {
			// Load would take a relative path to start at the file.
			dir, err := filepath.Abs(typed.Dir)
			typed.Dir, e.err = dir, cmp.Or(e.err, err)
		}
		return e.fields(reflect.ValueOf(typed))
	case scenario.Spec:
		// CRDs and installs are long, so they go after what a person reads.
		rest, crds := typed, scenario.Spec{CRDs: typed.CRDs, Install: typed.Install}
		rest.CRDs, rest.Install = nil, nil
		n := e.fields(reflect.ValueOf(rest))
		n.Content = append(n.Content, e.fields(reflect.ValueOf(crds)).Content...)
		return n
	case scenario.Experiment:
		if len(typed.Manifest) == 0 {
			return inline(e.fields(v))
		}
	case scenario.Ref, scenario.Condition, scenario.KindCondition, scenario.Document, scenario.Stop, scenario.Heal:
		return inline(e.fields(v))
	case []string, []scenario.Sweep:
		return inline(e.items(v))
	}
	switch v.Kind() {
	case reflect.Pointer:
		return e.value(v.Elem())
	case reflect.Struct:
		return e.fields(v)
	case reflect.Slice:
		return e.items(v)
	case reflect.String:
		return yamltree.Text(v.String())
	}
	return e.data(v.Interface())
}

func inline(n *yaml.Node) *yaml.Node {
	n.Style = yaml.FlowStyle
	return n
}

func (e *encoder) items(v reflect.Value) *yaml.Node {
	n := &yaml.Node{Kind: yaml.SequenceNode}
	for i := range v.Len() {
		n.Content = append(n.Content, e.value(v.Index(i)))
	}
	return n
}

func (e *encoder) fields(v reflect.Value) *yaml.Node {
	n := &yaml.Node{Kind: yaml.MappingNode}
	for i, name := range fieldNames(v.Type()) {
		field := v.Field(i)
		if name == "-" || field.IsZero() || (field.Kind() == reflect.Slice || field.Kind() == reflect.Map) && field.Len() == 0 {
			continue
		}
		var value *yaml.Node
		if objects, isList := field.Interface().(scenario.Objects); isList && e.shortener != nil {
			value = e.objects(objects, slices.Contains([]string{"crds", "install", "webhooks", "from"}, name))
		} else {
			value = e.value(field)
		}
		if field.Kind() == reflect.Struct && value.Kind == yaml.MappingNode && len(value.Content) == 0 {
			continue
		}
		if (name == "apply" || name == "manifest") && field.Len() == 1 {
			value = value.Content[0]
		}
		n.Content = append(n.Content, yamltree.Text(name), value)
	}
	return n
}

// data writes a value as JSON would hold it.
func (e *encoder) data(value any) *yaml.Node {
	switch value := value.(type) {
	case string:
		return yamltree.Text(value)
	case map[string]string:
		entries := make(map[string]any, len(value))
		for key, text := range value {
			entries[key] = text
		}
		return e.data(entries)
	case []any:
		n := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range value {
			n.Content = append(n.Content, e.data(item))
		}
		return n
	case map[string]any:
		n := &yaml.Node{Kind: yaml.MappingNode}
		for _, key := range slices.SortedFunc(maps.Keys(value), naturalOrder) {
			n.Content = append(n.Content, yamltree.Text(key), e.data(value[key]))
		}
		return n
	}
	text, err := json.Marshal(value)
	var plain any
	if err == nil {
		err = kjson.Unmarshal(text, &plain)
	}
	if err != nil {
		e.err = cmp.Or(e.err, fmt.Errorf("JSON cannot hold this value of type %T", value))
	}
	switch plain.(type) {
	case string, []any, map[string]any:
		return e.data(plain)
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: string(text)}
}

var leadingKeys = []string{"apiVersion", "kind", "name", "namespace", "metadata", "type", "op", "path"}

// naturalOrder puts what identifies a thing first, and its status last.
func naturalOrder(a, b string) int {
	rank := func(key string) int {
		if i := slices.Index(leadingKeys, key); i >= 0 {
			return i - len(leadingKeys)
		}
		if key == "status" {
			return 1
		}
		return 0
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
}
