package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/reconverge/reconverge/internal/model/object"
)

// createLimit is how long a create may outlast its context, for the sake of its reply.
const createLimit = 30 * time.Second

// ErrNotOurs is wrapped by the error for a write to an object that the run did not create, on a borrowed cluster.
var ErrNotOurs = errors.New("on a cluster that is not its own, Reconverge changes only what the run created")

// Created notes that the subject has created an object, which makes it the run's wherever it lies.
func (c *Cluster) Created(key object.Key, uid types.UID) {
	if c.site.isBare() || isUnmirrored(key.GroupKind()) || uid == "" {
		return
	}
	if c.kinds.whyUnlisted(key.GroupKind()) != nil {
		c.mirror.leave(uid, key.String()+" was left: its kind cannot be listed")
		return
	}
	c.mirror.claim(key, uid)
}

// create creates an object as the run's.
func (c *Cluster) create(ctx context.Context, client dynamic.ResourceInterface, obj *unstructured.Unstructured, options metav1.CreateOptions) (*unstructured.Unstructured, error) {
	key := object.KeyOf(obj)
	if err := c.kinds.whyUnlisted(key.GroupKind()); err != nil {
		return nil, fmt.Errorf("the kind cannot be listed, so its objects could be neither judged nor removed: %w", err)
	}
	if c.site.Borrowed && ctx.Err() == nil {
		// Only the reply proves whose the object is, so Ctrl-C must not cut it off.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), createLimit)
		defer cancel()
	}
	result, err := client.Create(ctx, obj, options)
	if err == nil {
		c.Created(object.KeyOf(result), result.GetUID())
	}
	return result, c.noteResult(key, result, err)
}

// permit readies a step's write to an existing object, or refuses it. It returns the object's UID on a borrowed cluster.
func (c *Cluster) permit(ctx context.Context, key object.Key) (*types.UID, error) {
	if c.site.isBare() {
		return nil, nil
	}
	obj, err := c.fetch(ctx, key)
	if err != nil {
		return nil, err
	}
	key = object.KeyOf(obj)
	c.writes.add(key.GroupKind(), written{revision: revisionOf(obj)})
	if err := c.Sync(ctx); err != nil {
		return nil, err
	}
	if !c.site.Borrowed {
		c.mirror.lend(key)
		return nil, nil
	}
	if c.mirror.roleOf(obj) == theirs {
		return nil, fmt.Errorf("%s is someone else's: %w", key, ErrNotOurs)
	}
	return new(obj.GetUID()), nil
}

func (m *mirror) claim(key object.Key, uid types.UID) {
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
		m.rejudge()
	})
}

// lend makes one of the cluster's own objects state for this run, to be put back as it is now.
// What a controller keeps up is left to that controller.
func (m *mirror) lend(key object.Key) {
	m.inTurn(func() {
		obj := m.get(key)
		if obj == nil || m.roleOf(obj) != theirs || len(ownersOf(obj)) > 0 || key.GroupKind() == crdKind || key.Group == chaosMeshGroup {
			return
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		m.inventory[key], m.ledger.roles[obj.GetUID()] = obj, restorable
		m.ledger.lent = append(m.ledger.lent, obj.GetUID())
		delete(m.ledger.strangers, obj.GetUID())
	})
}

// assign gives an object a role. To subscribers, one that was not shown before is created now. The caller has the turn.
func (m *mirror) assign(key object.Key, uid types.UID, r role) {
	m.mu.Lock()
	before := m.ledger.roles[uid]
	if before.isShown() {
		m.mu.Unlock()
		return
	}
	m.ledger.roles[uid] = r
	delete(m.ledger.strangers, uid)
	obj := m.byKind[key.GroupKind()][key]
	shown := obj != nil && obj.GetUID() == uid && m.place(key, object.Change{New: obj})
	m.changes++
	m.mu.Unlock()
	if shown {
		m.notify(object.Change{New: obj, Revision: revisionOf(obj)})
	}
}

// rejudge looks again at the strangers: each kind has its own watch, so an
// object can arrive before its owner or its namespace. The caller has the turn.
func (m *mirror) rejudge() {
	for again := true; again; {
		again = false
		m.mu.RLock()
		strangers := maps.Clone(m.ledger.strangers)
		m.mu.RUnlock()
		for uid, key := range strangers {
			m.mu.RLock()
			r := theirs
			if obj := m.byKind[key.GroupKind()][key]; obj != nil && obj.GetUID() == uid {
				r = m.judge(key, obj)
			}
			m.mu.RUnlock()
			if r != theirs {
				m.assign(key, uid, r)
				again = true
			}
		}
	}
}

func (m *mirror) roleOf(obj *unstructured.Unstructured) role {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.ledger.roleOf(obj.GetUID())
}

// isRunsCRD reports whether a CRD is the harness's to change and remove.
func (m *mirror) isRunsCRD(crd *unstructured.Unstructured) bool {
	return m.original(object.KeyOf(crd)) == nil && m.roleOf(crd) != theirs
}
