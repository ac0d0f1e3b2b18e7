package edits

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

const (
	// maxDepth bounds the paths of fields, for schemas that unroll a recursive type.
	maxDepth = 12
	// maxValues is how many values of one field are tried.
	maxValues = scenario.MaxEditValues
)

// Sample is one of the user's objects, and the ways to edit it.
type Sample struct {
	Object *unstructured.Unstructured
	Fields []*Field
	// Needs are the objects that the values refer to.
	Needs []*unstructured.Unstructured
	// Valueless are the paths of the fields for which no value is known.
	Valueless []string
}

// Options is what goes into the values, beside the schema.
type Options struct {
	// Others are the user's other objects, which the sample may refer to.
	Others []*unstructured.Unstructured
	Edits  []scenario.Edit
	// Text is what an invented Secret holds.
	Text string
	Seed int64
}

// New reads the fields of an object off the schema of its version.
func New(obj *unstructured.Unstructured, openAPI map[string]any, options Options) *Sample {
	s := &Sample{Object: obj}
	options.Edits = slices.DeleteFunc(slices.Clone(options.Edits), func(e scenario.Edit) bool { return !e.IsFor(object.KeyOf(obj)) })
	w := walker{s, &inventor{Options: options, sample: s, words: map[string]string{}, taken: map[string]bool{}}}
	// Many controllers hand these on.
	for _, name := range []string{"annotations", "labels"} {
		w.visit(Path{"metadata", name}, schema{"type": "object", "additionalProperties": map[string]any{"type": "string"}}, true, nil)
	}
	root := schema(openAPI)
	if root.has("spec") {
		w.descend(Path{"spec"}, root.property("spec"), nil)
		return s
	}
	for _, name := range root.properties() {
		if object.IsInSpec(name) {
			w.visit(Path{name}, root.property(name), !root.requires(name), nil)
		}
	}
	return s
}

// With returns the sample with one field set, or nil if it has no such field.
func (s *Sample) With(path string, value any) *unstructured.Unstructured {
	for _, f := range s.Fields {
		if f.Path.String() == path {
			return s.Build(Version{f: value})
		}
	}
	return nil
}

// walker collects a sample's fields.
type walker struct {
	*Sample
	*inventor
}

// stopsWork matches the fields that tell a controller to leave things as they are.
var stopsWork = regexp.MustCompile(`(?i)^(paus|suspend|unmanaged|managementState|skipReconcil|dryRun)`)

// unfit are fields of a pod template, or of its metadata, for which any invented value would keep the Pods from running.
var unfit = strings.Fields(`activeDeadlineSeconds ephemeralContainers hostnameOverride hostUsers nodeName os overhead preemptionPolicy
	readinessGates resourceClaims restartPolicy runtimeClassName schedulerName schedulingGates storageClassName storageClass
	volumeName volumeClaimTemplates volumeAttributesClassName dataSource dataSourceRef finalizers ownerReferences managedFields namespace apiVersion kind status`)

// dependent are the fields of a Service, a workload or a Pod that are valid only for some types, or follow from others. Each list is by a field that tells the type.
var dependent = map[string][]string{
	"sessionAffinity": strings.Fields(`allocateLoadBalancerNodePorts clusterIP clusterIPs externalName externalTrafficPolicy healthCheckNodePort
		loadBalancerClass loadBalancerIP loadBalancerSourceRanges selector sessionAffinityConfig trafficDistribution`),
	"template": {"selector", "serviceName"},
	"nodeName": {"priority", "resources", "serviceAccount", "setHostnameAsFQDN"},
}

func (w walker) descend(path Path, s schema, siblings []setting) {
	if get(w.Object.Object, path) == nil {
		for _, name := range s.properties() {
			if s.needs(name) {
				value := w.invent(path.with(name), s.property(name), choice{})
				if s.property(name).is("array") && s.property(name).count("minItems", 0) == 0 {
					value = []any{}
				}
				siblings = append(slices.Clip(siblings), setting{path.with(name), value})
			}
		}
	}
	own, _ := get(w.Object.Object, path).(map[string]any)
	isUnion := len(own) == 1 && !slices.ContainsFunc(s.properties(), func(name string) bool { return s.requires(name) || !s.property(name).is("object") })
	for _, name := range s.properties() {
		known := len(w.Fields)
		if given, skipped := w.given(path.with(name).String()); given == nil && !skipped && isDependent(s, name) {
			w.Valueless = append(w.Valueless, path.with(name).String())
		} else {
			w.visit(path.with(name), s.property(name), !s.requires(name), siblings)
		}
		if added := w.Fields[known:]; isUnion && own[name] == nil && len(added) > 1 {
			least := slices.MinFunc(added, func(a, b *Field) int { return len(a.Path) - len(b.Path) })
			for _, f := range added {
				f.choice = least
			}
		}
	}
}

func isDependent(parent schema, name string) bool {
	for sign, names := range dependent {
		if parent.has(sign) && slices.Contains(names, name) {
			return true
		}
	}
	return false
}

func (w walker) visit(path Path, s schema, optional bool, siblings []setting) {
	f := &Field{Path: path, own: get(w.Object.Object, path), optional: optional, siblings: siblings}
	given, skipped := w.given(path.String())
	first, _ := get(f.own, Path{0}).(map[string]any)
	switch {
	case skipped && w.hasValuesWithin(path.String()) && first != nil:
		w.descend(path.with(0), s.items(), siblings)
		return
	case skipped && w.hasValuesWithin(path.String()):
		w.descend(path, s, siblings)
		return
	case skipped, len(path) > maxDepth, given == nil && stopsWork.MatchString(path.name(0)):
		return
	case given != nil:
		f.Values, f.role = given, roleOf(s)
	case isIdentity(path), slices.Contains(unfit, path.name(0)):
	case s["properties"] != nil && shapeOf(path, s) == nil:
		w.descend(path, s, siblings)
		f.role = block
	case first != nil && s.items()["properties"] != nil && (shapeOf(path, s.items()) == nil || s.items().has("image")):
		w.descend(path.with(0), s.items(), siblings)
		f.role = block
	default:
		f.Values, f.role = w.values(f, s), roleOf(s)
	}
	f.Values = slices.DeleteFunc(slices.Clone(f.Values), func(value any) bool { return value == nil || reflect.DeepEqual(value, f.own) })
	switch {
	case len(f.Values) > 0, f.own != nil && (optional || f.role == block && first != nil):
		w.Fields = append(w.Fields, f)
	case f.role != block:
		w.Valueless = append(w.Valueless, path.String())
	}
}

// isIdentity reports whether a field names the item or the template that it is in.
func isIdentity(path Path) bool {
	_, inItem := path[max(0, len(path)-2)].(int)
	return path.name(0) == "name" && (inItem || path.name(1) == "metadata")
}

func roleOf(s schema) role {
	switch {
	case s.is("boolean"), s.enum() != nil:
		return toggle
	case s.is("array"), s.entries() != nil:
		return collection
	}
	return plain
}

// given returns the user's values for a field, and whether a skip covers it. Values count even within a field that is skipped.
func (w walker) given(path string) (values []any, skipped bool) {
	for _, e := range w.Edits {
		skipped = skipped || e.Skip && covers(e.Field, path)
		if e.Field == path {
			values = append(values, e.Values...)
		}
	}
	return values, skipped && values == nil
}

// hasValuesWithin reports whether the user has given values for a part of a field.
func (w walker) hasValuesWithin(path string) bool {
	return slices.ContainsFunc(w.Edits, func(e scenario.Edit) bool { return !e.Skip && covers(path, e.Field) })
}

// values keeps the sample's own entries in a collection, since the controller may need them.
func (w walker) values(f *Field, s schema) (values []any) {
	if references, dangling := w.referencesLike(f.own); references != nil {
		f.dangling = dangling
		return references
	}
	count := 2
	if s.enum() != nil {
		count = maxValues
	}
	for variant := range count {
		value := withOwnEntries(f.own, w.invent(f.Path, s, choice{variant: variant, own: f.own}), s)
		if !slices.ContainsFunc(values, func(known any) bool { return reflect.DeepEqual(known, value) }) {
			values = append(values, value)
		}
	}
	return values
}

func withOwnEntries(own, invented any, s schema) any {
	switch own := own.(type) {
	case []any:
		if items, _ := invented.([]any); len(items) > 0 && len(own) < s.count("maxItems", len(own)+1) && !slices.ContainsFunc(own, equalTo(items[0])) {
			return append(slices.Clone(own), items[0])
		}
	case map[string]any:
		if members, _ := invented.(map[string]any); members != nil && s.entries() != nil {
			for name, member := range own {
				if members[name] == nil {
					members[name] = member
				}
			}
		}
	}
	return invented
}

func equalTo(value any) func(any) bool {
	return func(other any) bool { return reflect.DeepEqual(value, other) }
}
