package mirror

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/proc"
)

const (
	firstRetry = 5 * time.Millisecond
	lastRetry  = 500 * time.Millisecond
	// listPatience is how often a feed's first list may fail before those who wait for it are told.
	listPatience = 10
)

var errClosed = errors.New("the connection to the cluster is closed")

// feed is the list and watch of one kind. An informer would hide how far its
// handlers have got, which Sync must know. The mirror's turn guards the fields.
type feed struct {
	catalog.Resource
	stop     context.CancelFunc
	listed   bool
	seen     uint64 // Every change up to this revision is delivered.
	failures int
	err      error
}

// startFeed replaces any feed that the kind has. The caller has the turn.
func (m *Mirror) startFeed(r catalog.Resource) {
	kind := r.GroupKind()
	if old := m.feeds[kind]; old != nil {
		old.stop()
	} else {
		m.mu.Lock()
		m.byKind[kind] = objects{}
		m.mu.Unlock()
	}
	ctx, stop := context.WithCancel(m.ctx)
	f := &feed{Resource: r, stop: stop}
	m.feeds[kind] = f
	m.running.Go(func() { m.runFeed(ctx, f) })
}

// dropFeed ends the feed of a kind that is gone, and its objects with it. The caller has the turn.
func (m *Mirror) dropFeed(r catalog.Resource, revision uint64) {
	if f := m.feeds[r.GroupKind()]; f != nil {
		f.stop()
		delete(m.feeds, r.GroupKind())
		for key := range m.OfKind(r.GroupKind()) {
			m.record(key, nil, revision)
		}
	}
}

func (m *Mirror) runFeed(ctx context.Context, f *feed) {
	var from string
	for delay := firstRetry; ; delay = min(2*delay, lastRetry) {
		var err error
		began := time.Now()
		if from == "" {
			from, err = m.list(ctx, f)
		}
		if err == nil {
			from, err = m.watch(ctx, f, from)
		}
		if _, refused := errors.AsType[*apierrors.StatusError](err); refused && !apierrors.IsTooManyRequests(err) {
			from = "" // The revision is too old, or a change cannot be converted.
		}
		m.inTurn(func() { f.failures, f.err = f.failures+1, err })
		if time.Since(began) > lastRetry {
			delay = firstRetry
		}
		if proc.Sleep(ctx, delay) != nil {
			return
		}
	}
}

func (m *Mirror) list(ctx context.Context, f *feed) (resourceVersion string, err error) {
	list, err := m.client.Resource(f.GroupVersionResource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", err
	}
	m.inTurn(func() {
		if ctx.Err() != nil {
			return
		}
		unlisted := m.OfKind(f.GroupKind())
		for i := range list.Items {
			obj := &list.Items[i]
			key := object.KeyOf(obj)
			old := unlisted[key]
			delete(unlisted, key)
			if old != nil && old.GetUID() != obj.GetUID() {
				m.record(key, nil, object.Revision(obj)-1)
			}
			if old == nil || object.Revision(old) != object.Revision(obj) || old.GetAPIVersion() != obj.GetAPIVersion() {
				m.record(key, obj, object.Revision(obj))
			}
		}
		for key := range unlisted {
			m.record(key, nil, object.Revision(list))
		}
		f.listed, f.seen = true, object.Revision(list)
	})
	return list.GetResourceVersion(), nil
}

// watch returns the resourceVersion from which to resume.
func (m *Mirror) watch(ctx context.Context, f *feed, from string) (string, error) {
	options := metav1.ListOptions{ResourceVersion: from, AllowWatchBookmarks: true}
	stream, err := m.client.Resource(f.GroupVersionResource).Watch(ctx, options)
	if err != nil {
		return from, err
	}
	defer stream.Stop()
	for event := range stream.ResultChan() {
		obj, ok := event.Object.(*unstructured.Unstructured)
		if !ok || event.Type == watch.Error {
			return from, apierrors.FromObject(event.Object)
		}
		from = obj.GetResourceVersion()
		m.inTurn(func() {
			if ctx.Err() != nil {
				return
			}
			f.seen = object.Revision(obj)
			switch event.Type {
			case watch.Added, watch.Modified:
				m.record(object.KeyOf(obj), obj, f.seen)
			case watch.Deleted:
				m.record(object.KeyOf(obj), nil, f.seen)
			}
		})
	}
	return from, nil
}

// AwaitLists returns once every feed, or only that of one kind, has delivered its first list.
func (m *Mirror) AwaitLists(ctx context.Context, only *schema.GroupKind) error {
	var failure error
	err := m.Await(ctx, func() bool {
		all := true
		for kind, f := range m.feeds {
			if only != nil && kind != *only {
				continue
			}
			if !f.listed && f.failures >= listPatience {
				failure = fmt.Errorf("list %s: %w", f.GroupResource(), f.err)
				return true
			}
			all = all && f.listed
		}
		return all
	})
	return errors.Join(err, failure)
}

// followCRD keeps the kinds and feeds in step with a CRD. The caller has the turn.
func (m *Mirror) followCRD(change object.Change) {
	before, wasServed := establishedResource(change.Old)
	after, isServed := establishedResource(change.New)
	switch {
	case isServed && (!wasServed || change.Old.GetGeneration() != change.New.GetGeneration()):
		var versions []string
		for _, r := range catalog.DefinitionOf(change.New).Served() {
			versions = append(versions, r.Version)
		}
		m.kinds.Add(catalog.Served{Resource: after, Versions: versions, Mirrored: true})
		m.startFeed(after)
	case wasServed && !isServed:
		m.dropFeed(before, change.Revision)
		m.kinds.Remove(before)
	}
}

func establishedResource(crd *unstructured.Unstructured) (catalog.Resource, bool) {
	if crd == nil || !catalog.DefinitionOf(crd).Established() {
		return catalog.Resource{}, false
	}
	return catalog.DefinitionOf(crd).Resource()
}
