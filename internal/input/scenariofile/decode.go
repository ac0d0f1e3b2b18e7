package scenariofile

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/spelling"
)

// decoder fills the types of this package from one document, strictly.
type decoder struct {
	places  scenario.Places
	objects int
	library *Library
	// project is the path to it that a replay file gives.
	project string
	// target is where the scenario's charts go.
	target Target
	// followed has the texts of the files that its secret values come from.
	followed map[string][]heldText
}

func (l *Library) decode(n *yamltree.Node, project scenario.Spec) (*scenario.Scenario, error) {
	if kind := n.Str("kind"); kind != "" && !resemblesScenario(n) {
		return nil, n.Errorf("this is a %s, not a %s; manifests go in files of their own, or inline under given or apply", kind, scenario.Kind)
	}
	s := &scenario.Scenario{}
	d := decoder{places: scenario.Places{}, library: l, project: n.Str("metadata", "annotations", projectAnnotation)}
	if spec := n.Get("spec"); spec != nil {
		if l.SkipsInstall {
			spec.Fields = slices.DeleteFunc(spec.Fields, func(f yamltree.Field) bool { return f.Name == "install" })
		}
		// Charts need both, wherever they stand in the file. The mistakes in them are told in their turn.
		if d.target.Namespace = cmp.Or(l.Namespace, spec.Str("namespace")); spec.Get("install") != nil && spec.Get("crds") != nil {
			_ = d.objectList(spec.Get("crds"), &d.target.CRDs)
			d.objects = 0
		}
		if err := d.restore(spec); err != nil {
			return nil, err
		}
	}
	if err := d.value(n, reflect.ValueOf(s).Elem(), "a scenario"); err != nil {
		return nil, err
	}
	s.Spec.Namespace = d.target.Namespace
	return s, s.ValidateIn(project, d.places)
}

// DecodeSurroundings reads the named fields of a map, which a configuration has in common with a scenario's spec.
func DecodeSurroundings(n *yamltree.Node, spec *scenario.Spec, names ...string) error {
	common := *n
	common.Fields = slices.DeleteFunc(slices.Clone(n.Fields), func(f yamltree.Field) bool { return !slices.Contains(names, f.Name) })
	d := decoder{places: scenario.Places{}, library: &Library{}}
	if err := d.fields(&common, reflect.ValueOf(spec).Elem(), "the configuration"); err != nil {
		return err
	}
	return spec.ValidateSurroundings(d.places)
}

func sourceOf(n *yamltree.Node) scenario.Source { return scenario.Source{File: n.File, Line: n.Line} }

// value fills v, which messages call name.
func (d *decoder) value(n *yamltree.Node, v reflect.Value, name string) error {
	if done, err := d.shorthand(n, v, name); done {
		return err
	}
	wrong := func(want string) error { return n.Errorf("%s must be %s, but it is %s", name, want, n.Shape()) }
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.value(n, v.Elem(), name)
	case reflect.Struct:
		if n.Kind != yamltree.Map && !n.IsNull() {
			return wrong(mapWith(v.Type()))
		}
		return d.fields(n, v, name)
	case reflect.Slice:
		if n.Kind != yamltree.List && !n.IsNull() {
			return wrong("a list")
		}
		return d.items(n.Items, v, name)
	case reflect.Map:
		if n.Kind != yamltree.Map && !n.IsNull() {
			return wrong("a map")
		}
		return d.entries(n, v)
	case reflect.Interface:
		if !n.IsNull() {
			v.Set(reflect.ValueOf(n.PlainWithWrittenKeys()))
		}
	case reflect.String:
		// Where only text makes sense, 8080 and no are text as they were written.
		if n.Tagged {
			return n.Errorf("%s starts with !, which YAML takes for a tag; put the whole value in quotes", name)
		}
		// Any other empty field would silently select more, or check less, than was meant.
		if n.Value == nil && (name != "description" || !n.IsNull()) {
			return wrong("text")
		}
		v.SetString(n.Str())
	case reflect.Bool:
		truth, ok := n.Value.(bool)
		if !ok {
			return wrong("true or false, without quotes")
		}
		v.SetBool(truth)
	default:
		number, ok := n.Value.(int64)
		if !ok {
			return wrong("a whole number")
		}
		v.SetInt(number)
	}
	return nil
}

func (d *decoder) fields(n *yamltree.Node, v reflect.Value, name string) error {
	if source := v.FieldByName("Source"); source.IsValid() {
		source.Set(reflect.ValueOf(sourceOf(n)))
	}
	names := fieldNames(v.Type())
	for _, field := range n.Fields {
		i := slices.Index(names, field.Name)
		if i < 0 || field.Name == "-" {
			return field.Key.Errorf("unknown field %q in %s; %s", field.Key.Text, name, spelling.Hint(field.Key.Text, knownFields(v.Type())...))
		}
		d.places[v.Field(i).Addr().Interface()] = sourceOf(field.Key)
		if err := d.value(field.Value, v.Field(i), field.Name); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) items(items []*yamltree.Node, v reflect.Value, name string) error {
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		d.places[v.Index(i).Addr().Interface()] = sourceOf(item)
		if err := d.value(item, v.Index(i), "an item of "+name); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) entries(n *yamltree.Node, v reflect.Value) error {
	v.Set(reflect.MakeMap(v.Type()))
	for _, field := range n.Fields {
		d.places[scenario.MapEntry{MapAddress: v.Addr().Interface(), Key: field.Key.Text}] = sourceOf(field.Key)
		entry := reflect.New(v.Type().Elem()).Elem()
		if err := d.value(field.Value, entry, field.Key.Text); err != nil {
			return err
		}
		v.SetMapIndex(reflect.ValueOf(field.Key.Text), entry)
	}
	return nil
}

func decodeDuration(n *yamltree.Node, target *metav1.Duration, name string) (err error) {
	if target.Duration, err = time.ParseDuration(n.Text); err != nil {
		return n.Errorf("%s must be a duration with a unit of hours or less, such as 500ms, 30s, 1h30m or 48h", name)
	}
	return nil
}

// fieldNames returns the name in a file of each field of a struct, or "-".
func fieldNames(t reflect.Type) []string {
	names := make([]string, t.NumField())
	for i := range names {
		names[i], _, _ = strings.Cut(t.Field(i).Tag.Get("json"), ",")
	}
	return names
}

func knownFields(t reflect.Type) []string {
	return slices.DeleteFunc(fieldNames(t), func(name string) bool { return name == "-" })
}

func mapWith(t reflect.Type) string {
	if t.NumField() == 0 {
		return "{}"
	}
	return fmt.Sprintf("a map (with %s)", strings.Join(knownFields(t), ", "))
}
