package run

import (
	"context"
	"encoding/json"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// writer makes the steps' writes. It implements [scenario.Cluster].
type writer struct {
	*world
	controller *controller
	wait       *waiter
	workloads  *workloadMarker
	checks     *checker
	// applied has the manifest that was last applied for each object.
	applied map[object.Key]scenario.Object
}

func (w *writer) Apply(ctx context.Context, obj scenario.Object) error {
	key := w.KeyOf(obj)
	w.history.learnInput("", obj.Object)
	action := trace.Created
	if current := w.find(key); current != nil {
		action = trace.Changed
		if current.GetDeletionTimestamp() != nil {
			if err := w.awaitObjects(ctx, func() bool { return w.find(key) == nil }); err != nil {
				return err
			}
			if w.find(key) != nil {
				return ErrStillTerminating
			}
			action = trace.Created
		}
	}
	err := w.change(ctx, key, action, func() error { return w.cluster.Writer.Apply(ctx, w.redirect(obj.Unstructured)) })
	if err != nil {
		return blameInput(obj.Source, "cannot apply "+key.String(), err)
	}
	// The stored versions may differ in more, such as the zero values that a typed client has added.
	if input, previous := &w.seen.Inputs[len(w.seen.Inputs)-1], w.applied[key]; input.EditsSpec() && previous.Unstructured != nil {
		input.SoleEdit = object.SoleEdit(previous.Unstructured, obj.Unstructured)
	}
	w.applied[key] = obj
	return nil
}

func (w *writer) Patch(ctx context.Context, key object.Key, patch scenario.Patch, source scenario.Source) error {
	w.history.learnInput(patch.Object.Kind, patch.Merge)
	patchType, content := types.MergePatchType, any(patch.Merge)
	if patch.JSON != nil {
		patchType, content = types.JSONPatchType, patch.JSON
	}
	data, err := json.Marshal(content)
	if err != nil {
		return source.Errorf("%w", err)
	}
	err = w.change(ctx, key, trace.Changed, func() error { return w.cluster.Writer.Patch(ctx, key, patchType, data, patch.Subresource) })
	if apierrors.IsConflict(err) {
		// Only a resourceVersion in the patch itself leads to that.
		return source.Errorf("cannot patch %s: %w", key, err)
	}
	if err != nil {
		return blameInput(source, "cannot patch "+key.String(), err)
	}
	return nil
}

func (w *writer) Delete(ctx context.Context, key object.Key, deletion scenario.Delete, source scenario.Source) error {
	err := w.change(ctx, key, trace.Deleted, func() error { return w.cluster.Writer.Delete(ctx, key, deletion.Propagation) })
	// What went with its owner or its namespace, as the order may have it, is no mistake.
	if err == nil || apierrors.IsNotFound(err) && (deletion.IfPresent || w.existed(key)) {
		return nil
	}
	return blameInput(source, "cannot delete "+key.String(), err)
}

func (w *writer) MarkReady(ctx context.Context, ref scenario.Ref) error {
	_, err := w.workloads.markReady(ctx, ref)
	return err
}

// Await waits for what a step names, since the controller may be about to create it.
func (w *writer) Await(ctx context.Context, ref scenario.Ref, source scenario.Source) ([]object.Key, error) {
	// CRDs and the server's own namespaces exist outside any snapshot.
	named := w.placed(object.Key{Kind: kindOf(ref), Namespace: ref.Namespace, Name: ref.Name})
	if ref.Name != "" && !strings.Contains(ref.Name, "*") && (named.IsCRD() || named.IsCore("Namespace") || w.existed(named)) {
		return []object.Key{named}, nil
	}
	if err := w.awaitSelected(ctx, ref, source); err != nil {
		return nil, err
	}
	keys := w.Select(ref)
	if len(keys) == 0 {
		return nil, NoObject(source, w.step, ref)
	}
	return keys, nil
}

func (w *writer) awaitSelected(ctx context.Context, ref scenario.Ref, source scenario.Source) error {
	if !w.JudgesMissingObjects || !w.controller.isActive() {
		return w.awaitObjects(ctx, func() bool { return len(w.Select(ref)) > 0 })
	}
	err := w.checks.meet(ctx, target{expectations: []scenario.Expectation{{Object: &ref, Source: source}}})
	if w.seen.AtStep > 0 {
		w.seen.Missing = &ref
	}
	return err
}

// awaitObjects waits for the controller to bring something about, if it is in a position to.
func (w *writer) awaitObjects(ctx context.Context, done func() bool) error {
	if w.hurries() || !w.controller.isActive() {
		return nil
	}
	return w.wait.sleep(ctx, w.longestWait(), done)
}
