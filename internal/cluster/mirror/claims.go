package mirror

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/model/object"
)

func (m *Mirror) claim(key object.Key, uid types.UID) {
	m.inTurn(func() {
		m.mu.RLock()
		r := made
		switch l := &m.ledger; {
		case m.inventory[key] != nil:
			r = restorable
		case l.planned[key]:
			r = scaffold
		case l.site.Full && key.Group == chaosMeshGroup:
			r = byproduct
		}
		m.mu.RUnlock()
		m.assign(key, uid, r)
		m.reassign()
	})
}

// Lend makes one of the cluster's own objects state for this run, to be put back as it is now.
// What a controller keeps up is left to that controller.
func (m *Mirror) Lend(key object.Key) {
	m.inTurn(func() {
		obj := m.Get(key)
		if obj == nil || m.roleOf(obj) != theirs || len(object.OwnerUIDs(obj)) > 0 || key.GroupKind() == catalog.CRDKind || key.Group == chaosMeshGroup {
			return
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		m.inventory[key], m.ledger.roles[obj.GetUID()] = obj, restorable
		m.ledger.lent = append(m.ledger.lent, obj.GetUID())
		delete(m.ledger.unclaimed, obj.GetUID())
	})
}

// assign gives an object a role. To subscribers, one that was not shown before is created now. The caller has the turn.
func (m *Mirror) assign(key object.Key, uid types.UID, r role) {
	m.mu.Lock()
	before := m.ledger.roles[uid]
	if before.isShown() {
		m.mu.Unlock()
		return
	}
	m.ledger.roles[uid] = r
	delete(m.ledger.unclaimed, uid)
	obj := m.byKind[key.GroupKind()][key]
	shown := obj != nil && obj.GetUID() == uid && m.place(key, object.Change{New: obj})
	m.changes++
	m.mu.Unlock()
	if shown {
		m.notify(object.Change{New: obj, Revision: object.Revision(obj)})
	}
}

// reassign looks again at the unclaimed: each kind has its own watch, so an
// object can arrive before its owner or its namespace. The caller has the turn.
func (m *Mirror) reassign() {
	for again := true; again; {
		again = false
		m.mu.RLock()
		unclaimed := maps.Clone(m.ledger.unclaimed)
		m.mu.RUnlock()
		for uid, key := range unclaimed {
			m.mu.RLock()
			r := theirs
			if obj := m.byKind[key.GroupKind()][key]; obj != nil && obj.GetUID() == uid {
				r = m.roleFor(key, obj)
			}
			m.mu.RUnlock()
			if r != theirs {
				m.assign(key, uid, r)
				again = true
			}
		}
	}
}

func (m *Mirror) roleOf(obj *unstructured.Unstructured) role {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.ledger.roleOf(obj.GetUID())
}

// IsRunsCRD reports whether a CRD is the harness's to change and remove.
func (m *Mirror) IsRunsCRD(crd *unstructured.Unstructured) bool {
	return m.Original(object.KeyOf(crd)) == nil && m.roleOf(crd) != theirs
}

// Created notes that the controller has created an object, which makes it the run's wherever it lies.
func (m *Mirror) Created(key object.Key, uid types.UID) {
	if m.ledger.site.IsBare() || catalog.IsUnmirrored(key.GroupKind()) || uid == "" {
		return
	}
	if m.kinds.WhyUnlisted(key.GroupKind()) != nil {
		m.Leave(uid, key.String()+" was left: its kind cannot be listed")
		return
	}
	m.claim(key, uid)
}

// Plan says that an object is about to be installed, unless it exists. Its watch may be quicker than the reply.
func (m *Mirror) Plan(key object.Key) (absent bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.ledger.deployed = m.ledger.deployed || RunsSoftware(key)
	if absent = m.byKind[key.GroupKind()][key] == nil; absent {
		m.ledger.planned[key] = true
	}
	return absent
}

// HasAdopted reports whether obj owns someone else's object, which must not go with it.
func (m *Mirror) HasAdopted(owner *unstructured.Unstructured) bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, ofKind := range m.byKind {
		for key, obj := range ofKind {
			if (owner.GetNamespace() == "" || key.Namespace == owner.GetNamespace()) &&
				m.ledger.roles[obj.GetUID()] == theirs && slices.Contains(object.OwnerUIDs(obj), owner.GetUID()) {
				return true
			}
		}
	}
	return false
}

// IsTheirs reports whether an object is the cluster's or other people's, and isRemoved whether it goes when the run ends.
func (m *Mirror) IsTheirs(obj *unstructured.Unstructured) bool  { return m.roleOf(obj) == theirs }
func (m *Mirror) IsRemoved(obj *unstructured.Unstructured) bool { return m.roleOf(obj).isRemoved() }

// OthersObjectOf returns an object of someone else's that would go with a CRD, if there is one.
func (m *Mirror) OthersObjectOf(crd *unstructured.Unstructured) *unstructured.Unstructured {
	if m.ledger.site.Borrowed {
		for _, obj := range m.OfKind(catalog.DefinitionOf(crd).GroupKind()) {
			if m.IsTheirs(obj) {
				return obj
			}
		}
	}
	return nil
}
