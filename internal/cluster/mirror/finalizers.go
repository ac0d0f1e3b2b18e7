package mirror

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

// addition is how a finalizer came to be on an object.
type addition struct {
	manager       string
	revision      uint64
	duringCommand bool
}

func (o *origin) noteFinalizers(obj *unstructured.Unstructured, duringCommand bool) {
	for _, name := range obj.GetFinalizers() {
		if _, known := o.finalizers[name]; known {
			continue
		}
		added := addition{revision: object.Revision(obj), duringCommand: duringCommand}
		for _, entry := range object.Items(obj.Object, "metadata", "managedFields") {
			if object.Field[map[string]any](entry, "fieldsV1", "f:metadata", "f:finalizers", `v:"`+name+`"`) != nil {
				added.manager = object.Field[string](entry, "manager")
			}
		}
		if o.finalizers == nil {
			o.finalizers = map[string]addition{}
		}
		o.finalizers[name] = added
	}
}

// OthersFinalizers returns the finalizers on one of the run's objects that someone else is there to remove.
func (m *Mirror) OthersFinalizers(obj *unstructured.Unstructured) []string {
	if !m.ledger.site.Borrowed {
		return nil
	}
	crd := m.CRDOf(obj.GroupVersionKind().GroupKind())
	ownKind := crd != nil && m.IsRunsCRD(crd.Unstructured)
	m.mu.RLock()
	defer m.mu.RUnlock()
	l := &m.ledger
	from := l.origins[obj.GetUID()]
	return slices.DeleteFunc(obj.GetFinalizers(), func(name string) bool {
		if from == nil {
			return true // It is gone.
		}
		if domain, _, _ := strings.Cut(name, "/"); l.site.Full && (name == "orphan" || strings.HasSuffix("."+domain, ".kubernetes.io")) {
			return false
		}
		added := from.finalizers[name]
		if l.revisions[added.revision] || added.manager == UserAgent {
			return true
		}
		// A writer that passes no tap can be told only by its name.
		newcomer := !l.residents[added.manager]
		return l.deployed && (ownKind || newcomer) || ownKind && newcomer || added.duringCommand && strings.HasPrefix(added.manager, "kubectl")
	})
}
