package cluster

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

	"github.com/reconverge/reconverge/internal/model/object"
)

const (
	// feedPatience is how long to wait for a watch before asking the server
	// again, which also finds out whether it has died.
	feedPatience = 500 * time.Millisecond
	// parallelism bounds the requests that one operation has in flight.
	parallelism = 8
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
func (c *Cluster) Wrote(key object.Key, revision uint64) {
	if !isUnmirrored(key.GroupKind()) {
		c.writes.add(key.GroupKind(), written{revision: revision, unknown: revision == 0})
	}
	if c.site.Borrowed {
		c.mirror.noteWrite(key, revision)
	}
}

// Sync returns once the mirror and its subscribers have seen every write made
// through c or told to Wrote.
func (c *Cluster) Sync(ctx context.Context) error {
	select {
	case c.writes.syncing <- struct{}{}:
		defer func() { <-c.writes.syncing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	pending := c.writes.take()
	if len(pending) == 0 {
		return nil
	}
	err := c.persist(ctx, outagePatience, func() error { return c.catchUp(ctx, maps.Clone(pending)) })
	if err != nil {
		for kind, w := range pending {
			c.writes.add(kind, w)
		}
	}
	return err
}

func (c *Cluster) catchUp(ctx context.Context, pending map[schema.GroupKind]written) error {
	// CRDs go first, since they decide which feeds there are.
	crds, crdsWritten := pending[crdKind]
	for kind := range pending {
		if _, err := c.kinds.get(kind); err != nil {
			crds.unknown, crdsWritten = true, true
		}
	}
	if crdsWritten {
		if err := c.catchUpKind(ctx, crdKind, crds); err != nil {
			return err
		}
	}
	if _, everything := pending[schema.GroupKind{}]; everything {
		for _, s := range c.kinds.all() {
			w, told := pending[s.groupKind()]
			pending[s.groupKind()] = written{revision: w.revision, unknown: true, guessed: !told}
		}
	}
	delete(pending, crdKind)

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelism)
	for kind, w := range pending {
		group.Go(func() error { return c.catchUpKind(ctx, kind, w) })
	}
	return group.Wait()
}

func (c *Cluster) catchUpKind(ctx context.Context, kind schema.GroupKind, w written) error {
	reached := c.awaitFeed(ctx, kind, func(f *feed) bool { return f.seen >= w.revision && c.mirror.lacksAll(w.gone) })
	// An update that removes the last finalizer answers with the revision before the deletion.
	if reached && !w.unknown && !c.mirror.anyTerminating(kind) {
		return nil
	}
	for {
		same, err := c.matchServer(ctx, kind)
		if w.guessed && !c.site.isBare() && isAddOnsFailure(kind, err) {
			return nil
		}
		if same || err != nil {
			return err
		}
	}
}

// matchServer lists a kind, and waits a while for the mirror to be as far as that list.
func (c *Cluster) matchServer(ctx context.Context, kind schema.GroupKind) (bool, error) {
	if !c.mirror.hasFeed(kind) {
		return true, nil
	}
	r, err := c.kinds.get(kind)
	if err != nil {
		return false, ctx.Err() // Its CRD has just gone.
	}
	list, err := c.metadata.Resource(r.GroupVersionResource).List(ctx, metav1.ListOptions{})
	if apierrors.IsNotFound(err) && (c.site.isBare() || c.mirror.crdOf(kind) != nil) { // Its CRD is going or changing, and the feed will follow.
		return false, sleep(ctx, firstRetry)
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
		newest, listed[list.Items[i].UID] = max(newest, revisionOf(&list.Items[i])), true
	}
	same := c.awaitFeed(ctx, kind, func(f *feed) bool {
		for _, obj := range c.mirror.ofKind(kind) {
			if !listed[obj.GetUID()] && revisionOf(obj) <= revisionOf(list) {
				return false // Its deletion is on the way.
			}
		}
		return f.seen >= newest
	})
	if !same && c.mirror.ctx.Err() != nil {
		return false, errClosed
	}
	return same, nil
}

// awaitFeed reports whether a kind's feed, if it has one, came to satisfy done within feedPatience.
func (c *Cluster) awaitFeed(ctx context.Context, kind schema.GroupKind, done func(*feed) bool) bool {
	ctx, cancel := context.WithTimeout(ctx, feedPatience)
	defer cancel()
	return c.mirror.await(ctx, func() bool {
		f := c.mirror.feeds[kind]
		return f == nil || f.listed && done(f)
	}) == nil
}

func (m *mirror) hasFeed(kind schema.GroupKind) bool {
	m.turn.Lock()
	defer m.turn.Unlock()
	return m.feeds[kind] != nil
}

func (m *mirror) anyTerminating(kind schema.GroupKind) bool {
	m.turn.Lock()
	defer m.turn.Unlock()
	for _, obj := range m.ofKind(kind) {
		if isTerminating(obj) && m.roleOf(obj) != theirs {
			return true
		}
	}
	return false
}

func (m *mirror) lacksAll(uids []types.UID) bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return !slices.ContainsFunc(uids, func(uid types.UID) bool { return m.deleted[uid] == object.Key{} })
}
