package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// maxListed is how many fields or objects a step's description names.
const maxListed = 3

// DescribeSpec returns a line for each step. That of an update or a patch names the fields that it changes, and never their values.
func DescribeSpec(spec scenario.Spec) []string {
	current := byKey(spec.Given)
	lines, times := make([]string, len(spec.Steps)), map[string]int{}
	for i, step := range spec.Steps {
		line := step.String()
		switch {
		case step.Apply != nil:
			line = cmp.Or(step.Name, describeUpdates(step.Apply, current), line)
			maps.Copy(current, byKey(step.Apply))
		case step.Patch != nil && step.Name == "":
			line = strings.TrimSuffix(line+": "+listed(patchedFields(step.Patch), ", "), ": ")
		case step.Delete != nil:
			forget(current, step.Delete)
		}
		lines[i] = line
		if times[line]++; times[line] > 1 && (step.Apply != nil || step.Patch != nil) {
			lines[i] += fmt.Sprintf(" (again, #%d)", times[line])
		}
	}
	return lines
}

// describeUpdates returns "" if all of the objects are new.
func describeUpdates(objects scenario.Objects, current map[object.Key]scenario.Object) string {
	var updates []string
	var created, unchanged scenario.Objects
	for _, obj := range objects {
		before, exists := current[keyOf(obj)]
		if !exists {
			created = append(created, obj)
			continue
		}
		fields := slices.DeleteFunc(changedFields(before.Object, obj.Object), namesTheObject)
		if len(fields) == 0 {
			unchanged = append(unchanged, obj)
		} else {
			updates = append(updates, fmt.Sprintf("update %s: %s", object.KeyOf(obj.Unstructured), listed(fields, ", ")))
		}
	}
	switch {
	case len(created) == len(objects):
		return ""
	case len(unchanged) == len(objects):
		return apply(unchanged...).String() + " as before"
	case len(created) > 0:
		updates = slices.Insert(updates, 0, apply(created...).String())
	}
	return listed(updates, "; ")
}

// namesTheObject reports whether a field only says which object is meant, and so is no change to it.
func namesTheObject(field string) bool {
	return field == "apiVersion" || field == "kind" || field == "metadata.name" || field == "metadata.namespace"
}

// forget drops what a step deletes.
func forget(objects map[object.Key]scenario.Object, deletion *scenario.Delete) {
	for _, obj := range deletion.Manifests {
		delete(objects, keyOf(obj))
	}
	if ref := deletion.Object; ref != nil {
		// A manifest with no namespace is in default, if it is in any.
		inDefault := object.Glob(cmp.Or(ref.Namespace, "default"), "default")
		maps.DeleteFunc(objects, func(key object.Key, obj scenario.Object) bool {
			return ref.Matches(obj.Unstructured) && (key.Namespace != "" || inDefault)
		})
	}
	maps.DeleteFunc(objects, func(key object.Key, _ scenario.Object) bool { return deletesNamespace(deletion, key.Namespace) })
}

func deletesNamespace(deletion *scenario.Delete, name string) bool {
	isIt := func(obj scenario.Object) bool { return obj.Key().IsCore("Namespace") && obj.GetName() == name }
	return name != "" && (deletion.Object != nil && deletion.Object.MatchesName("", "Namespace", "", name) || slices.ContainsFunc(deletion.Manifests, isIt))
}

func patchedFields(patch *scenario.Patch) []string {
	fields := slices.DeleteFunc(changedFields(nil, patch.Merge), namesTheObject)
	for _, operation := range patch.JSON {
		if pointer, _ := operation["path"].(string); pointer != "" && operation["op"] != "test" {
			fields = append(fields, strings.NewReplacer("/", ".", "~1", "/", "~0", "~").Replace(strings.TrimPrefix(pointer, "/")))
		}
	}
	return fields
}

// changedFields returns the sorted paths at which two objects differ. A list is one field.
func changedFields(before, after map[string]any) (paths []string) {
	for _, path := range leafDifferences(before, after) {
		paths = append(paths, strings.Join(path, "."))
	}
	return paths
}

func listed(items []string, separator string) string {
	if len(items) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:maxListed], separator), len(items)-maxListed)
	}
	return strings.Join(items, separator)
}

// Describe returns a line for each step of a run that has no given objects.
func Describe(steps []scenario.Step) []string { return DescribeSpec(scenario.Spec{Steps: steps}) }
