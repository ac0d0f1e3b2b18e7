package plan

import (
	"slices"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// keyOf gives a manifest with no namespace and one in default the same key.
func keyOf(obj scenario.Object) object.Key {
	key := object.KeyOf(obj.Unstructured)
	if key.Namespace == "default" {
		key.Namespace = ""
	}
	return key
}

func sameObject(obj scenario.Object) func(scenario.Object) bool {
	key := keyOf(obj)
	return func(other scenario.Object) bool { return keyOf(other) == key }
}

// byKey returns the last version of each object.
func byKey(objects scenario.Objects) map[object.Key]scenario.Object {
	index := make(map[object.Key]scenario.Object, len(objects))
	for _, obj := range objects {
		index[keyOf(obj)] = obj
	}
	return index
}

func without(objects scenario.Objects, dropped ...scenario.Object) scenario.Objects {
	index := byKey(dropped)
	return slices.DeleteFunc(slices.Clone(objects), func(obj scenario.Object) bool { _, found := index[keyOf(obj)]; return found })
}

func replacing(objects scenario.Objects, versions ...scenario.Object) scenario.Objects {
	objects, index := slices.Clone(objects), byKey(versions)
	for i, obj := range objects {
		if version, found := index[keyOf(obj)]; found {
			objects[i] = version
		}
	}
	return objects
}

func apply(objects ...scenario.Object) scenario.Step { return scenario.Step{Apply: objects} }

func remove(key object.Key) scenario.Step {
	return scenario.Step{Delete: &scenario.Delete{Object: RefTo(key), IfPresent: true}}
}

// RefTo returns the reference that selects a key, whose name may hold a *.
func RefTo(key object.Key) *scenario.Ref {
	return &scenario.Ref{Kind: key.QualifiedKind(), Namespace: key.Namespace, Name: key.Name}
}
