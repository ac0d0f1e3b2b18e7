package cluster

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/model/object"
)

func (m *mirror) get(key object.Key) *unstructured.Unstructured {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.byKind[key.GroupKind()][key]
}

func (m *mirror) ofKind(kind schema.GroupKind) objects {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return maps.Clone(m.byKind[kind])
}

// original returns the object as it was at the start, if it was there.
func (m *mirror) original(key object.Key) *unstructured.Unstructured {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.inventory[key]
}

func (m *mirror) snapshot() []*unstructured.Unstructured {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return inKeyOrder(m.visible)
}

// withRole returns the scaffolding or the byproducts.
func (m *mirror) withRole(r role) []*unstructured.Unstructured {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return slices.DeleteFunc(inKeyOrder(m.hidden), func(obj *unstructured.Unstructured) bool { return m.ledger.roles[obj.GetUID()] != r })
}

// remains returns all that Reset has to remove or restore.
func (m *mirror) remains() []*unstructured.Unstructured {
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

// missing returns the inventory's objects that are gone.
func (m *mirror) missing() (gone []*unstructured.Unstructured) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for key, obj := range m.inventory {
		if kind := key.GroupKind(); kind != crdKind && !key.IsBookkeeping() && m.byKind[kind][key] == nil {
			gone = append(gone, obj)
		}
	}
	return gone
}

func (m *mirror) changeCount() uint64 {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.changes
}

// deletedAs returns the key of an object that has gone during this run.
func (m *mirror) deletedAs(uid types.UID) (key object.Key, deleted bool) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	key, deleted = m.deleted[uid]
	return key, deleted
}
