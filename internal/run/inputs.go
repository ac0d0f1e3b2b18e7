package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/internal/cluster/apply"
	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// KeyOf returns the key that a manifest has once it is in the cluster.
func (w *world) KeyOf(obj scenario.Object) object.Key { return w.placed(obj.Key()) }

// placed completes a key as the user wrote it with its group and its default namespace.
func (w *world) placed(key object.Key) object.Key {
	resource, isKnown := w.cluster.Kinds.Find(key.QualifiedKind())
	switch {
	case !isKnown:
		return key
	case !resource.Namespaced:
		key.Namespace = ""
	case key.Name != "":
		key.Namespace = cmp.Or(key.Namespace, "default")
	}
	key.Group, key.Kind = resource.Group, resource.Kind
	return key
}

func (w *world) Select(ref scenario.Ref) []object.Key {
	var keys []object.Key
	for _, obj := range w.cluster.Mirror.Snapshot() {
		if ref.Matches(obj) {
			keys = append(keys, object.KeyOf(obj))
		}
	}
	slices.SortFunc(keys, object.Key.Compare)
	return keys
}

// find returns the current version of an object that this run has seen, or nil.
func (w *world) find(key object.Key) *unstructured.Unstructured {
	current, _ := w.history.find(key)
	return current
}

func (w *world) existed(key object.Key) bool {
	_, existed := w.history.find(key)
	return existed
}

// change makes a write and notes it as an input.
func (w *world) change(ctx context.Context, key object.Key, action trace.Action, write func() error) error {
	// What it has warned of by now is no answer to this change.
	if action == trace.Changed && !key.IsBuiltIn() {
		if err := w.readWarnings(ctx); err != nil {
			return err
		}
	}
	input := trace.Input{At: w.now(), Step: w.step, Object: key, Action: action}
	before := w.history.length()
	if err := write(); err != nil {
		return err
	}
	if err := w.cluster.Mirror.Sync(ctx); err != nil {
		return err
	}
	if own, found := ownChange(w.history.since(0)[before:], key); found && action == trace.Changed {
		if input.Edits = state.Edits(own); touchesOnlyStatus(own) {
			input.Action = trace.StatusChanged
		}
		if input.EditsSpec() {
			input.SoleEdit = object.SoleEdit(own.Old, own.New)
		}
	}
	w.seen.Inputs = append(w.seen.Inputs, input)
	return nil
}

// ownChange picks a step's change from those made to its object meanwhile. A heartbeat in the status may have come first.
func ownChange(records []record, key object.Key) (own object.Change, found bool) {
	for _, rec := range records {
		if rec.Key() == key && (!found || touchesOnlyStatus(own) && !touchesOnlyStatus(rec.Change)) {
			own, found = rec.Change, true
		}
	}
	return own, found
}

func touchesOnlyStatus(change object.Change) bool {
	return !slices.ContainsFunc(state.Edits(change), func(edit object.Edit) bool { return !strings.HasPrefix(edit.Field, "status.") })
}

// kindOf returns the kind of a reference as Kind or Kind.group.
func kindOf(ref scenario.Ref) string {
	if version, _ := schema.ParseGroupVersion(ref.APIVersion); version.Group != "" && schema.ParseGroupKind(ref.Kind).Group == "" {
		return ref.Kind + "." + version.Group
	}
	return ref.Kind
}

// blameInput turns the server's refusal into the user's mistake, and leaves any other error as it is.
func blameInput(source scenario.Source, what string, err error) error {
	refused := errors.Is(err, catalog.ErrUnknownKind) || errors.Is(err, apply.ErrNotOurs) ||
		apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) ||
		apierrors.IsForbidden(err) || apierrors.IsNotFound(err) || apierrors.IsMethodNotSupported(err) ||
		apierrors.IsRequestEntityTooLargeError(err) || apierrors.IsUnsupportedMediaType(err)
	if refused {
		return source.Errorf("%s: %w", what, err)
	}
	return fmt.Errorf("%s: %w", what, err)
}
