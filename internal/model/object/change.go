package object

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// Change is one step in an object's history. Old is nil for a creation and New
// for a deletion. The objects are shared: nobody may modify them.
type Change struct {
	Old, New *unstructured.Unstructured
	// Revision is the resourceVersion of the change, a deletion's too. It orders changes across kinds.
	Revision uint64
}

// Latest returns the new version or, for a deletion, the last.
func (c Change) Latest() *unstructured.Unstructured {
	if c.New != nil {
		return c.New
	}
	return c.Old
}

// Key returns the key of the changed object.
func (c Change) Key() Key { return KeyOf(c.Latest()) }

// Edit is one field's change between two versions of an object. A value is empty where the field is absent.
type Edit struct{ Field, Old, New string }
