package harness

import (
	"cmp"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/reconverge/reconverge/harness/scenario"
)

// Objects turns typed objects into those of a scenario or an exploration. A
// status that is not the zero value goes to /status. It panics on a type that
// the suite's scheme lacks.
func (s Suite) Objects(objects ...client.Object) scenario.Objects {
	var converted scenario.Objects
	for _, obj := range objects {
		manifest, err := manifestOf(obj, cmp.Or(s.Scheme, scheme.Scheme))
		if err != nil {
			panic(fmt.Sprintf("reconverge: %v; add the type to Suite.Scheme", err))
		}
		converted = append(converted, scenario.Object{Unstructured: manifest})
	}
	return converted
}

func manifestOf(obj client.Object, known *runtime.Scheme) (*unstructured.Unstructured, error) {
	kind, err := apiutil.GVKForObject(obj, known)
	if err != nil {
		return nil, err
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj.DeepCopyObject())
	if err != nil {
		return nil, err
	}
	if status := reflect.Indirect(reflect.ValueOf(obj)).FieldByName("Status"); status.IsValid() && status.IsZero() {
		delete(content, "status")
	}
	manifest := &unstructured.Unstructured{Object: content}
	manifest.SetGroupVersionKind(kind)
	return manifest, nil
}
