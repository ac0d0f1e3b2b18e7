package cluster

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/reconverge/reconverge/internal/object"
)

type objects = map[object.Key]*unstructured.Unstructured

// mirror holds a copy of the server's objects, fed by one watch for each kind.
type mirror struct {
	client  dynamic.Interface
	kinds   *kinds
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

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
	deleted   map[types.UID]bool
	changes   uint64
}

func newMirror(client dynamic.Interface, kinds *kinds) *mirror {
	m := &mirror{
		client: client, kinds: kinds,
		feeds:       map[schema.GroupKind]*feed{},
		subscribers: map[*func(object.Change)]struct{}{},
		moved:       make(chan struct{}),
		byKind:      map[schema.GroupKind]objects{},
		visible:     objects{},
		deleted:     map[types.UID]bool{},
	}
	m.ctx, m.cancel = context.WithCancel(context.Background())
	m.inTurn(func() {
		for _, s := range kinds.all() {
			if s.mirrored {
				m.startFeed(s.Resource)
			}
		}
	})
	return m
}

func (m *mirror) close() {
	m.cancel()
	m.running.Wait()
}

func (m *mirror) inTurn(change func()) {
	m.turn.Lock()
	defer m.turn.Unlock()
	change()
	close(m.moved)
	m.moved = make(chan struct{})
}

// await returns once done, which is called between turns, is true.
func (m *mirror) await(ctx context.Context, done func() bool) error {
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
func (m *mirror) record(key object.Key, obj *unstructured.Unstructured, revision uint64) {
	change := object.Change{Old: m.get(key), New: obj, Revision: revision}
	if change.Latest() == nil {
		return
	}
	inScope := m.store(key, change)
	if key.GroupKind() == crdKind {
		m.followCRD(change)
	}
	if inScope {
		for notify := range m.subscribers {
			(*notify)(change)
		}
	}
}

func (m *mirror) store(key object.Key, change object.Change) (inScope bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.changes++
	if change.New == nil {
		delete(m.byKind[key.GroupKind()], key)
		m.deleted[change.Old.GetUID()] = true
	} else {
		m.byKind[key.GroupKind()][key] = change.New
	}

	original := m.inventory[key]
	if key.GroupKind() == crdKind || isServersOwn(key, change.Latest()) || original != nil && key.IsBookkeeping() {
		return false
	}
	_, wasVisible := m.visible[key]
	if change.New == nil || original != nil && sameContent(original, change.New) {
		delete(m.visible, key)
		return wasVisible || change.New == nil || change.Old == nil
	}
	m.visible[key] = change.New
	return true
}

func (m *mirror) takeInventory() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.inventory, m.visible = m.visible, objects{}
	maps.Copy(m.inventory, m.byKind[crdKind])
}

func (m *mirror) subscribe(f func(object.Change)) (cancel func()) {
	m.inTurn(func() { m.subscribers[&f] = struct{}{} })
	return func() { m.inTurn(func() { delete(m.subscribers, &f) }) }
}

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
	all := make([]*unstructured.Unstructured, 0, len(m.visible))
	for _, key := range slices.SortedFunc(maps.Keys(m.visible), object.Key.Compare) {
		all = append(all, m.visible[key])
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

func (m *mirror) sawDeleted(uid types.UID) bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.deleted[uid]
}

func (m *mirror) forgetDeleted() {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.deleted)
}

// revisionOf is 0 for a resourceVersion that is not etcd's.
func revisionOf(obj interface{ GetResourceVersion() string }) uint64 {
	revision, _ := strconv.ParseUint(obj.GetResourceVersion(), 10, 64)
	return revision
}
