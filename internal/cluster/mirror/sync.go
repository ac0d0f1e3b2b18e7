package mirror

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/proc"
)

const (
	// feedPatience is how long to wait for a watch before asking the server
	// again, which also finds out whether it has died.
	feedPatience = 500 * time.Millisecond
	// Parallelism bounds the requests that one operation has in flight.
	Parallelism = 8
)

// writeLog holds the writes that the mirror is not yet known to have seen.
type writeLog struct {
	syncing chan struct{} // Held by the Sync that is working off the log.
	mu      sync.Mutex
	pending map[schema.GroupKind]written // The zero kind stands for all.
}

type written struct {
	revision uint64      // The highest known.
	unknown  bool        // Some write's revision is not known.
	gone     []types.UID // Deletions that took effect at once.
	guessed  bool        // It is only that anything may have changed.
}

func (l *writeLog) add(kind schema.GroupKind, w written) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pending == nil {
		l.pending = map[schema.GroupKind]written{}
	}
	old := l.pending[kind]
	l.pending[kind] = written{revision: max(old.revision, w.revision), unknown: old.unknown || w.unknown, gone: append(old.gone, w.gone...)}
}

func (l *writeLog) take() map[schema.GroupKind]written {
	l.mu.Lock()
	defer l.mu.Unlock()
	pending := l.pending
	l.pending = nil
	return pending
}

// Wrote notes a write that someone else made, for the next Sync. revision is
// the response's resourceVersion, or 0 if there is none, as for a deletion. An
// empty key means that anything may have changed.
func (m *Mirror) Wrote(key object.Key, revision uint64) {
	if !catalog.IsUnmirrored(key.GroupKind()) {
		m.writes.add(key.GroupKind(), written{revision: revision, unknown: revision == 0})
	}
	if m.ledger.site.Borrowed {
		m.noteWrite(key, revision)
	}
}

// Sync returns once the mirror and its subscribers have seen every write made
// through the harness or told to Wrote.
func (m *Mirror) Sync(ctx context.Context) error {
	select {
	case m.writes.syncing <- struct{}{}:
		defer func() { <-m.writes.syncing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	pending := m.writes.take()
	if len(pending) == 0 {
		return nil
	}
	err := m.Persist(ctx, outagePatience, func() error { return m.catchUp(ctx, maps.Clone(pending)) })
	if err != nil {
		for kind, w := range pending {
			m.writes.add(kind, w)
		}
	}
	return err
}

func (m *Mirror) catchUp(ctx context.Context, pending map[schema.GroupKind]written) error {
	// CRDs go first, since they decide which feeds there are.
	crds, crdsWritten := pending[catalog.CRDKind]
	for kind := range pending {
		if _, err := m.kinds.Get(kind); err != nil {
			crds.unknown, crdsWritten = true, true
		}
	}
	if crdsWritten {
		if err := m.catchUpKind(ctx, catalog.CRDKind, crds); err != nil {
			return err
		}
	}
	if _, everything := pending[schema.GroupKind{}]; everything {
		for _, s := range m.kinds.All() {
			w, told := pending[s.GroupKind()]
			pending[s.GroupKind()] = written{revision: w.revision, unknown: true, guessed: !told}
		}
	}
	delete(pending, catalog.CRDKind)

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(Parallelism)
	for kind, w := range pending {
		group.Go(func() error { return m.catchUpKind(ctx, kind, w) })
	}
	return group.Wait()
}

func (m *Mirror) catchUpKind(ctx context.Context, kind schema.GroupKind, w written) error {
	reached := m.awaitFeed(ctx, kind, func(f *feed) bool { return f.seen >= w.revision && m.lacksAll(w.gone) })
	// An update that removes the last finalizer answers with the revision before the deletion.
	if reached && !w.unknown && !m.anyTerminating(kind) {
		return nil
	}
	for {
		same, err := m.matchServer(ctx, kind)
		if w.guessed && !m.ledger.site.IsBare() && isAddOnsFailure(kind, err) {
			return nil
		}
		if same || err != nil {
			return err
		}
	}
}

// matchServer lists a kind, and waits a while for the mirror to be as far as that list.
func (m *Mirror) matchServer(ctx context.Context, kind schema.GroupKind) (bool, error) {
	if !m.hasFeed(kind) {
		return true, nil
	}
	r, err := m.kinds.Get(kind)
	if err != nil {
		return false, ctx.Err() // Its CRD has just gone.
	}
	list, err := m.metadata.Resource(r.GroupVersionResource).List(ctx, metav1.ListOptions{})
	if apierrors.IsNotFound(err) && (m.ledger.site.IsBare() || m.CRDOf(kind) != nil) { // Its CRD is going or changing, and the feed will follow.
		return false, proc.Sleep(ctx, firstRetry)
	}
	if apierrors.IsNotFound(err) && !(object.Key{Group: kind.Group}).IsBuiltIn() { // Its add-on has been removed.
		return true, nil
	}
	if err != nil {
		return false, fmt.Errorf("list %s: %w", r.GroupResource(), err)
	}
	var newest uint64
	listed := map[types.UID]bool{}
	for i := range list.Items {
		newest, listed[list.Items[i].UID] = max(newest, object.Revision(&list.Items[i])), true
	}
	same := m.awaitFeed(ctx, kind, func(f *feed) bool {
		for _, obj := range m.OfKind(kind) {
			if !listed[obj.GetUID()] && object.Revision(obj) <= object.Revision(list) {
				return false // Its deletion is on the way.
			}
		}
		return f.seen >= newest
	})
	if !same && m.ctx.Err() != nil {
		return false, errClosed
	}
	return same, nil
}

// awaitFeed reports whether a kind's feed, if it has one, came to satisfy done within feedPatience.
func (m *Mirror) awaitFeed(ctx context.Context, kind schema.GroupKind, done func(*feed) bool) bool {
	ctx, cancel := context.WithTimeout(ctx, feedPatience)
	defer cancel()
	return m.Await(ctx, func() bool {
		f := m.feeds[kind]
		return f == nil || f.listed && done(f)
	}) == nil
}

func (m *Mirror) hasFeed(kind schema.GroupKind) bool {
	m.turn.Lock()
	defer m.turn.Unlock()
	return m.feeds[kind] != nil
}

func (m *Mirror) anyTerminating(kind schema.GroupKind) bool {
	m.turn.Lock()
	defer m.turn.Unlock()
	for _, obj := range m.OfKind(kind) {
		if object.IsTerminating(obj) && m.roleOf(obj) != theirs {
			return true
		}
	}
	return false
}

func (m *Mirror) lacksAll(uids []types.UID) bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return !slices.ContainsFunc(uids, func(uid types.UID) bool { return m.deleted[uid] == object.Key{} })
}

// Recheck has the next Sync compare a kind with the server's list. The zero kind stands for all.
func (m *Mirror) Recheck(kind schema.GroupKind) { m.writes.add(kind, written{unknown: true}) }

// ExpectVersion has the next Sync wait for a version that someone else wrote, and expectGone for a deletion that nothing can hold back.
func (m *Mirror) ExpectVersion(obj *unstructured.Unstructured) {
	m.writes.add(object.KeyOf(obj).GroupKind(), written{revision: object.Revision(obj)})
}

func (m *Mirror) ExpectGone(obj *unstructured.Unstructured) {
	m.writes.add(object.KeyOf(obj).GroupKind(), written{gone: []types.UID{obj.GetUID()}})
}
