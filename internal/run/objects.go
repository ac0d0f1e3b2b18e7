package run

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/cluster/workload"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
)

func (r *run) apply(ctx context.Context, obj scenario.Object) error {
	key := r.keyOf(obj.Unstructured)
	r.history.learnInput("", obj.Object)
	action := judge.Created
	if current := r.find(key); current != nil {
		action = judge.Changed
		if current.GetDeletionTimestamp() != nil {
			if err := r.awaitObjects(ctx, func() bool { return r.find(key) == nil }); err != nil {
				return err
			}
			if r.find(key) != nil {
				return ErrStillTerminating
			}
			action = judge.Created
		}
	}
	err := r.change(ctx, key, action, func() error { return r.cluster.Apply(ctx, r.redirected(obj.Unstructured)) })
	if err != nil {
		return blameInput(obj.Source, "cannot apply "+key.String(), err)
	}
	return nil
}

func (r *run) patch(ctx context.Context, patch scenario.Patch, source scenario.Source) error {
	keys, err := r.selectExisting(ctx, patch.Object, source)
	if err != nil {
		return err
	}
	r.history.learnInput(patch.Object.Kind, patch.Merge)
	patchType, content := types.MergePatchType, any(patch.Merge)
	if patch.JSON != nil {
		patchType, content = types.JSONPatchType, patch.JSON
	}
	data, err := json.Marshal(content)
	if err != nil {
		return source.Errorf("%w", err)
	}
	return each(ctx, keys, func(ctx context.Context, key object.Key) error {
		err := r.change(ctx, key, judge.Changed, func() error { return r.cluster.Patch(ctx, key, patchType, data, patch.Subresource) })
		if err != nil {
			return blameInput(source, "cannot patch "+key.String(), err)
		}
		return nil
	})
}

func (r *run) delete(ctx context.Context, deletion scenario.Delete, source scenario.Source) (err error) {
	var keys []object.Key
	switch {
	case deletion.Object == nil:
		for _, obj := range deletion.Manifests {
			keys = append(keys, r.keyOf(obj.Unstructured))
		}
	case deletion.IfPresent:
		keys = r.selected(*deletion.Object)
	default:
		if keys, err = r.selectExisting(ctx, *deletion.Object, source); err != nil {
			return err
		}
	}
	propagation := cmp.Or(deletion.Propagation, metav1.DeletePropagationBackground)
	return each(ctx, keys, func(ctx context.Context, key object.Key) error {
		err := r.change(ctx, key, judge.Deleted, func() error { return r.cluster.Delete(ctx, key, propagation) })
		// What went with its owner or its namespace, as the order may have it, is no mistake.
		if err == nil || apierrors.IsNotFound(err) && (deletion.IfPresent || r.existed(key)) {
			return nil
		}
		return blameInput(source, "cannot delete "+key.String(), err)
	})
}

// markReady writes the ready status of the selected workloads that lack it.
func (r *run) markReady(ctx context.Context, ref scenario.Ref) (marked bool, err error) {
	for _, obj := range r.cluster.Snapshot() {
		status := workload.ReadyStatus(obj)
		if status == nil || ref.Kind != "" && !ref.Matches(obj) {
			continue
		}
		key := object.KeyOf(obj)
		data, _ := json.Marshal(map[string]any{"status": status})
		r.recorder.Record(trace.Event{Type: trace.Lifecycle, Object: key, Text: "the stand-in marks " + key.String() + " ready"})
		err := r.change(ctx, key, judge.MarkedReady, func() error { return r.cluster.Patch(ctx, key, types.MergePatchType, data, "status") })
		if err != nil && !apierrors.IsNotFound(err) {
			return false, err
		}
		marked = true
	}
	return marked, nil
}

// change makes a write and notes it as an input.
func (r *run) change(ctx context.Context, key object.Key, action judge.Action, write func() error) error {
	input := judge.Input{At: r.now(), Step: r.step, Object: key, Action: action}
	before := r.history.length()
	if err := write(); err != nil {
		return err
	}
	if err := r.cluster.Sync(ctx); err != nil {
		return err
	}
	records := r.history.since(0)[before:]
	first := slices.IndexFunc(records, func(rec record) bool { return rec.Key() == key })
	if action == judge.Changed && first >= 0 {
		if input.Edits = state.Edits(records[first].Change); touchesOnlyStatus(records[first].Change) {
			input.Action = judge.StatusChanged
		}
	}
	r.seen.Inputs = append(r.seen.Inputs, input)
	return nil
}

func touchesOnlyStatus(change object.Change) bool {
	return !slices.ContainsFunc(state.Edits(change), func(edit state.Edit) bool { return !strings.HasPrefix(edit.Field, "status.") })
}

// selectExisting waits for what a step names, since the subject may be about to create it.
func (r *run) selectExisting(ctx context.Context, ref scenario.Ref, source scenario.Source) ([]object.Key, error) {
	// CRDs and the server's own namespaces exist outside any snapshot.
	named := r.placed(object.Key{Kind: kindOf(ref), Namespace: ref.Namespace, Name: ref.Name})
	if ref.Name != "" && !strings.Contains(ref.Name, "*") && (named.IsCRD() || named.IsCore("Namespace") || r.existed(named)) {
		return []object.Key{named}, nil
	}
	if err := r.awaitSelected(ctx, ref, source); err != nil {
		return nil, err
	}
	keys := r.selected(ref)
	if len(keys) == 0 {
		return nil, NoObject(source, r.step, ref)
	}
	return keys, nil
}

func (r *run) awaitSelected(ctx context.Context, ref scenario.Ref, source scenario.Source) error {
	if !r.JudgesLacks || !r.up || r.paused {
		return r.awaitObjects(ctx, func() bool { return len(r.selected(ref)) > 0 })
	}
	err := r.awaitMidRun(ctx, target{expectations: []scenario.Expectation{{Object: &ref, Source: source}}})
	if r.seen.AtStep > 0 {
		r.seen.Lacked = &ref
	}
	return err
}

// awaitObjects waits for the subject to bring something about, if it is in a position to.
func (r *run) awaitObjects(ctx context.Context, done func() bool) error {
	if r.Pace == Hurried || !r.up || r.paused {
		return nil
	}
	return r.idle(ctx, r.Within, done)
}

func (r *run) selected(ref scenario.Ref) []object.Key {
	var keys []object.Key
	for _, obj := range r.cluster.Snapshot() {
		if ref.Matches(obj) {
			keys = append(keys, object.KeyOf(obj))
		}
	}
	slices.SortFunc(keys, object.Key.Compare)
	return keys
}

// find returns the current version of an object that this run has seen, or nil.
func (r *run) find(key object.Key) *unstructured.Unstructured {
	current, _ := r.history.find(key)
	return current
}

func (r *run) existed(key object.Key) bool {
	_, existed := r.history.find(key)
	return existed
}
