package object

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// MaxDepth is how deep the fields of an object, or of any document, may nest.
const MaxDepth = 200

// CheckIdentity makes sure that an object has an apiVersion, a kind and a name.
func CheckIdentity(obj *unstructured.Unstructured) error {
	version, err := schema.ParseGroupVersion(obj.GetAPIVersion())
	switch kind := obj.GetKind(); {
	case kind == "":
		return errors.New("the object has no kind")
	case obj.GetAPIVersion() == "":
		return fmt.Errorf("the %s has no apiVersion", kind)
	case err != nil || version.Version == "":
		return fmt.Errorf("the apiVersion of the %s must be v1 or group/version, not %q", kind, obj.GetAPIVersion())
	case obj.GetName() == "" && obj.GetGenerateName() != "":
		return fmt.Errorf("the %s has no metadata.name; generateName will not do, since runs are compared by name", kind)
	case obj.GetName() == "":
		return fmt.Errorf("the %s has no metadata.name", kind)
	}
	return nil
}
