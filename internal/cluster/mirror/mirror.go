// Package mirror keeps a copy of a server's objects, and knows whose each is.
package mirror

import (
	"context"
	"maps"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"k8s.io/client-go/metadata"

	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/model/object"
)

type objects = map[object.Key]*unstructured.Unstructured

// Mirror holds a copy of the server's objects, fed by one watch for each kind.
type Mirror struct {
	client   dynamic.Interface
	metadata metadata.Interface
	writes   writeLog
	kinds    *catalog.Kinds
	ctx      context.Context
	cancel   context.CancelFunc
	running  sync.WaitGroup

	// turn is held from storing a change until the subscribers have had it, so
	// whoever holds it sees nothing that they have not.
	turn        sync.Mutex
	feeds       map[schema.GroupKind]*feed
	subscribers map[*func(object.Change)]struct{}
	moved       chan struct{} // Closed and replaced at the end of each turn.

	// mu guards the objects, so that subscribers can read them. Writers hold turn too.
	mu        sync.RWMutex
	byKind    map[schema.GroupKind]objects
	inventory objects
	visible   objects // What differs from the inventory.
	hidden    objects // The run's scaffolding and byproducts.
	ledger    ledger
	deleted   map[types.UID]object.Key
	changes   uint64
}

// Open starts a mirror, and takes the inventory to which a reset returns. ctx bounds only that.
func Open(ctx context.Context, client dynamic.Interface, lister metadata.Interface, kinds *catalog.Kinds, site Tenancy) (m *Mirror, err error) {
	if m = newMirror(client, lister, kinds, site); site.IsBare() {
		err = m.AwaitLists(ctx, nil)
	} else {
		err = m.awaitListable(ctx)
	}
	if err != nil {
		m.Close()
		return nil, err
	}
	m.takeInventory()
	return m, nil
}

func newMirror(client dynamic.Interface, lister metadata.Interface, kinds *catalog.Kinds, site Tenancy) *Mirror {
	m := &Mirror{
		client: client, metadata: lister, kinds: kinds, writes: writeLog{syncing: make(chan struct{}, 1)},
		feeds:       map[schema.GroupKind]*feed{},
		subscribers: map[*func(object.Change)]struct{}{},
		moved:       make(chan struct{}),
		byKind:      map[schema.GroupKind]objects{},
		visible:     objects{},
		hidden:      objects{},
		ledger:      newLedger(site),
		deleted:     map[types.UID]object.Key{},
	}
	m.ctx, m.cancel = context.WithCancel(context.Background())
	m.inTurn(func() {
		for _, s := range kinds.All() {
			if s.Mirrored {
				m.startFeed(s.Resource)
			}
		}
	})
	return m
}

func (m *Mirror) Close() {
	m.cancel()
	m.running.Wait()
}

func (m *Mirror) inTurn(change func()) {
	m.turn.Lock()
	defer m.turn.Unlock()
	change()
	close(m.moved)
	m.moved = make(chan struct{})
}

// Await returns once done, which is called between turns, is true.
func (m *Mirror) Await(ctx context.Context, done func() bool) error {
	for {
		m.turn.Lock()
		ok, moved := done(), m.moved
		m.turn.Unlock()
		if ok {
			return nil
		}
		select {
		case <-moved:
		case <-ctx.Done():
			return ctx.Err()
		case <-m.ctx.Done():
			return errClosed
		}
	}
}

// record stores an object's new version, or with nil its deletion. The caller has the turn.
func (m *Mirror) record(key object.Key, obj *unstructured.Unstructured, revision uint64) {
	change := object.Change{Old: m.Get(key), New: obj, Revision: revision}
	if change.Latest() == nil {
		return
	}
	inScope, news := m.store(key, change)
	if key.GroupKind() == catalog.CRDKind {
		m.followCRD(change)
	}
	if inScope {
		m.notify(change)
	}
	if news {
		m.reassign()
	}
}

func (m *Mirror) notify(change object.Change) {
	for notify := range m.subscribers {
		(*notify)(change)
	}
}

func (m *Mirror) store(key object.Key, change object.Change) (inScope, news bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.changes++
	if change.New == nil {
		uid := change.Old.GetUID()
		delete(m.byKind[key.GroupKind()], key)
		delete(m.ledger.origins, uid)
		delete(m.ledger.unclaimed, uid)
		delete(m.ledger.leftovers, uid)
		m.deleted[uid] = key
	} else {
		news = m.enter(key, change.New)
		change.New.SetManagedFields(nil)
		m.byKind[key.GroupKind()][key] = change.New
	}
	return m.place(key, change), news
}

// place files a change under visible or hidden, or neither. The caller holds mu.
func (m *Mirror) place(key object.Key, change object.Change) (inScope bool) {
	original := m.inventory[key]
	if key.GroupKind() == catalog.CRDKind || isServersOwn(key, change.Latest()) || original != nil && key.IsBookkeeping() {
		return false
	}
	delete(m.hidden, key)
	if r := m.ledger.roleOf(change.Latest().GetUID()); !r.isShown() {
		if r != theirs && change.New != nil {
			m.hidden[key] = change.New
		}
		return false
	}
	_, wasVisible := m.visible[key]
	if change.New == nil || original != nil && object.SameContent(original, change.New) {
		delete(m.visible, key)
		return wasVisible || change.New == nil || change.Old == nil
	}
	m.visible[key] = change.New
	return true
}

func (m *Mirror) takeInventory() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.inventory, m.visible = m.visible, objects{}
	maps.Copy(m.inventory, m.byKind[catalog.CRDKind])
	m.ledger.opened = true
	if !m.ledger.site.IsBare() {
		m.openLedger()
	}
}

// Subscribe calls f with every later change to an object of the sort that Snapshot returns. Calls come one at a
// time, in order within each kind, and none after cancel returns. f must not call Sync, Subscribe or cancel.
func (m *Mirror) Subscribe(f func(object.Change)) (cancel func()) {
	m.inTurn(func() { m.subscribers[&f] = struct{}{} })
	return func() { m.inTurn(func() { delete(m.subscribers, &f) }) }
}
