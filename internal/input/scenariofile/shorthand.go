package scenariofile

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/spelling"
)

// shorthand decodes the types that a file does not write field by field, or not only so.
func (d *decoder) shorthand(n *yamltree.Node, v reflect.Value, name string) (done bool, err error) {
	switch target := v.Addr().Interface().(type) {
	case *metav1.Duration:
		return true, decodeDuration(n, target, name)
	case *scenario.Objects:
		return true, d.objectList(n, target)
	case *scenario.Step:
		return true, d.step(n, v)
	case *scenario.Delete:
		return true, d.deletion(n, target)
	case *scenario.Experiment:
		return true, d.experiment(n, target)
	case *scenario.Baseline:
		if n.IsNull() {
			return true, n.Errorf("baseline has no value; give it steps, or write {} to compare with an empty cluster")
		}
	case *[]scenario.Expectation:
		if n.Kind == yamltree.Map {
			return true, d.items([]*yamltree.Node{n}, v, name)
		}
	case *scenario.Condition:
		if n.Kind == yamltree.Map {
			err := d.fields(n, v, name)
			target.Status = conditionStatus(target.Status)
			return true, err
		}
	case *scenario.KindCondition:
		if n.Kind == yamltree.Map {
			err := d.fields(n, v, name)
			target.Status = conditionStatus(target.Status)
			return true, err
		}
	case *scenario.RuleMode:
		// To YAML 1.1 off is false, and tools that rewrite a file spell it so.
		if n.Value == false {
			*target = scenario.RuleOff
			return true, nil
		}
	case *scenario.Sandbox:
		if n.Value == false {
			*target = scenario.SandboxOff
			return true, nil
		}
	case *scenario.Exec:
		if n.Kind == yamltree.Map {
			if err = d.fields(n, v, name); err == nil && target.Dir != "" {
				target.Dir, err = filepath.Abs(besideFile(n, target.Dir))
			}
			return true, err
		}
	}
	return false, nil
}

// conditionStatus spells true as conditions do.
func conditionStatus(written string) string {
	for _, status := range scenario.ConditionStatuses {
		if strings.EqualFold(written, status) {
			return status
		}
	}
	return written
}

// step also takes a bare word for an action without options.
func (d *decoder) step(n *yamltree.Node, v reflect.Value) error {
	if _, isText := n.Value.(string); isText {
		bare := scenario.BareSteps()
		if !slices.Contains(bare, n.Text) {
			return n.Errorf("a step must be a map such as `apply: file.yaml`, or one word; %s", spelling.Hint(n.Text, bare...))
		}
		empty := &yamltree.Node{File: n.File, Line: n.Line}
		n = &yamltree.Node{Kind: yamltree.Map, File: n.File, Line: n.Line, Fields: []yamltree.Field{{Name: n.Text, Key: n, Value: empty}}}
	}
	if n.Kind != yamltree.Map {
		return n.Errorf("a step must be a map such as `apply: file.yaml`, but it is %s", n.Shape())
	}
	return d.fields(n, v, "a step")
}

// deletion also takes bare manifests or a bare reference.
func (d *decoder) deletion(n *yamltree.Node, target *scenario.Delete) error {
	switch {
	case n.Kind != yamltree.Map || n.Get("metadata") != nil || n.Get("items") != nil:
		return d.objectList(n, &target.Manifests)
	case n.Get("kind") == nil && n.Get("name") == nil:
		return d.fields(n, reflect.ValueOf(target).Elem(), "delete")
	case n.Get("propagation") != nil || n.Get("ifPresent") != nil:
		return n.Errorf("with propagation or ifPresent, the kind and name go under object")
	}
	return d.value(n, reflect.ValueOf(&target.Object).Elem(), "delete")
}

// objectList takes a path, an inline object, or a list of these.
func (d *decoder) objectList(n *yamltree.Node, target *scenario.Objects) error {
	items := n.Items
	if n.Kind != yamltree.List && !n.IsNull() {
		items = []*yamltree.Node{n}
	}
	*target = scenario.Objects{}
	for _, item := range items {
		found, err := d.readObjects(item)
		if err != nil {
			return err
		}
		if d.objects += len(found); d.objects > scenario.MaxObjects {
			return item.Errorf("%w", scenario.ErrTooManyObjects)
		}
		*target = append(*target, found...)
	}
	return nil
}

func besideFile(n *yamltree.Node, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(n.File), path)
}

// experiment also takes a bare manifest.
func (d *decoder) experiment(n *yamltree.Node, target *scenario.Experiment) error {
	if slices.Contains(scenario.ExperimentTypes, n.Str()) {
		return n.Errorf("a bare word is a path here; write experiment: {type: %s}", n.Str())
	}
	if n.Kind != yamltree.Map || n.Get("kind") != nil || n.Get("metadata") != nil {
		return d.objectList(n, &target.Manifest)
	}
	return d.fields(n, reflect.ValueOf(target).Elem(), "experiment")
}
