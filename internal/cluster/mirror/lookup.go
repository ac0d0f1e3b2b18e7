package mirror

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/model/object"
)

func (m *Mirror) Get(key object.Key) *unstructured.Unstructured {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.byKind[key.GroupKind()][key]
}

func (m *Mirror) OfKind(kind schema.GroupKind) objects {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return maps.Clone(m.byKind[kind])
}

// Original returns the object as it was at the start, if it was there.
func (m *Mirror) Original(key object.Key) *unstructured.Unstructured {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.inventory[key]
}

// Snapshot returns the objects in key order, but for CRDs, Events, the server's own bookkeeping, unchanged
// inventory, scaffolding, and what belongs to the cluster's components or to other people. Nobody may modify them.
func (m *Mirror) Snapshot() []*unstructured.Unstructured {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return inKeyOrder(m.visible)
}

// Scaffolding returns what was installed and what that owns, in key order. Nobody may modify it.
func (m *Mirror) Scaffolding() []*unstructured.Unstructured { return m.withRole(scaffold) }

// Byproducts returns what the cluster has made for the run's objects.
func (m *Mirror) Byproducts() []*unstructured.Unstructured { return m.withRole(byproduct) }

// withRole returns the scaffolding or the byproducts.
func (m *Mirror) withRole(r role) []*unstructured.Unstructured {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return slices.DeleteFunc(inKeyOrder(m.hidden), func(obj *unstructured.Unstructured) bool { return m.ledger.roles[obj.GetUID()] != r })
}

// Remains returns all that Reset has to remove or restore.
func (m *Mirror) Remains() []*unstructured.Unstructured {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return append(inKeyOrder(m.visible), inKeyOrder(m.hidden)...)
}

func inKeyOrder(some objects) []*unstructured.Unstructured {
	all := make([]*unstructured.Unstructured, 0, len(some))
	for _, key := range slices.SortedFunc(maps.Keys(some), object.Key.Compare) {
		all = append(all, some[key])
	}
	return all
}

// Missing returns the inventory's objects that are gone.
func (m *Mirror) Missing() (gone []*unstructured.Unstructured) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for key, obj := range m.inventory {
		if kind := key.GroupKind(); kind != catalog.CRDKind && !key.IsBookkeeping() && m.byKind[kind][key] == nil {
			gone = append(gone, obj)
		}
	}
	return gone
}

func (m *Mirror) ChangeCount() uint64 {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.changes
}

// DeletedAs returns the key of an object that has gone during this run.
func (m *Mirror) DeletedAs(uid types.UID) (key object.Key, deleted bool) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	key, deleted = m.deleted[uid]
	return key, deleted
}

// CRDOf returns nil for a built-in kind.
func (m *Mirror) CRDOf(kind schema.GroupKind) *catalog.Definition {
	for _, crd := range m.OfKind(catalog.CRDKind) {
		if d := catalog.DefinitionOf(crd); d.GroupKind() == kind && d.Established() {
			return &d
		}
	}
	return nil
}
