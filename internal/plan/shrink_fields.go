package plan

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/scenario"
)

// dropFields takes out of each update of a custom resource the fields that need not change, and then
// puts back as in the user's sample those that no step changes.
func (s *shrinking) dropFields() {
	for _, sample := range s.samples {
		versions := s.versionsOf(sample)
		if sample.Key().IsBuiltIn() || len(versions) == 0 {
			continue
		}
		for i := 1; i < len(versions) && !s.run.hasFewestEdits; i++ {
			dropInHalves(leafDifferences(versions[i-1].Object, versions[i].Object), func(paths [][]string) bool {
				fewer := slices.Clone(s.versionsOf(sample))
				fewer[i] = reverted(fewer[i], fewer[i-1], paths)
				return len(leafDifferences(fewer[i-1].Object, fewer[i].Object)) > 0 && s.tryVersions(sample, fewer)
			})
			versions = s.versionsOf(sample)
		}
		context := slices.DeleteFunc(leafDifferences(sample.Object, versions[0].Object), func(path []string) bool {
			return slices.ContainsFunc(versions, func(v scenario.Object) bool { return !reflect.DeepEqual(valueAt(v, path), valueAt(versions[0], path)) })
		})
		dropInHalves(context, func(paths [][]string) bool {
			plainer := s.versionsOf(sample)
			for i := range plainer {
				plainer[i] = reverted(plainer[i], sample, paths)
			}
			return s.tryVersions(sample, plainer)
		})
	}
}

// versionsOf returns the versions of an object that the run is given and applies, in their order.
func (s *shrinking) versionsOf(obj scenario.Object) scenario.Objects {
	all := slices.Clone(s.run.Spec.Given)
	for _, step := range s.steps() {
		all = append(all, step.Apply...)
	}
	return slices.DeleteFunc(all, func(other scenario.Object) bool { return keyOf(other) != keyOf(obj) })
}

func (s *shrinking) tryVersions(obj scenario.Object, versions scenario.Objects) bool {
	replace := func(objects scenario.Objects) scenario.Objects {
		objects = slices.Clone(objects)
		for i := range objects {
			if keyOf(objects[i]) == keyOf(obj) {
				objects[i], versions = versions[0], versions[1:]
			}
		}
		return objects
	}
	given, steps := replace(s.run.Spec.Given), slices.Clone(s.steps())
	for i := range steps {
		steps[i].Apply = replace(steps[i].Apply)
	}
	return s.try(given, steps)
}

// leafDifferences returns the paths at which two objects differ. A list is one field.
func leafDifferences(a, b map[string]any) (paths [][]string) {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		inA, _ := a[name].(map[string]any)
		inB, _ := b[name].(map[string]any)
		if len(inA)+len(inB) > 0 {
			for _, path := range leafDifferences(inA, inB) {
				paths = append(paths, slices.Insert(path, 0, name))
			}
		} else if _, has := a[name]; !reflect.DeepEqual(a[name], b[name]) || has != hasKey(b, name) {
			paths = append(paths, []string{name})
		}
	}
	return paths
}

func hasKey(members map[string]any, name string) bool {
	_, found := members[name]
	return found
}

func valueAt(obj scenario.Object, path []string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, path...)
	return value
}

// reverted returns obj with some fields as they are in the model. A block that is left empty goes, unless the model has it.
func reverted(obj, model scenario.Object, paths [][]string) scenario.Object {
	obj.Unstructured = obj.DeepCopy()
	for _, path := range paths {
		if value := valueAt(model, path); value != nil {
			_ = unstructured.SetNestedField(obj.Object, value, path...) // The fields on the way are maps on both sides.
			continue
		}
		unstructured.RemoveNestedField(obj.Object, path...)
		for path = path[:len(path)-1]; len(path) > 1 && valueAt(model, path) == nil && reflect.DeepEqual(valueAt(obj, path), map[string]any{}); path = path[:len(path)-1] {
			unstructured.RemoveNestedField(obj.Object, path...)
		}
	}
	return obj
}
