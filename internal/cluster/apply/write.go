package apply

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/cluster/mirror"
	"github.com/reconverge/reconverge/internal/model/object"
)

// AllowUnknownFields says whether Apply and Patch let the server drop unknown fields. After Reset they are an error again.
func (w *Writer) AllowUnknownFields(allow bool) { w.lenient.Store(allow) }

func (w *Writer) fieldValidation() string {
	if w.lenient.Load() {
		return metav1.FieldValidationIgnore
	}
	return metav1.FieldValidationStrict
}

// Patch patches an object or, unless subresource is empty, that part of it.
func (w *Writer) Patch(ctx context.Context, key object.Key, patchType types.PatchType, data []byte, subresource string) error {
	options := metav1.PatchOptions{FieldManager: mirror.UserAgent, FieldValidation: w.fieldValidation()}
	if _, err := w.permit(ctx, key); err != nil {
		return err
	}
	if err := w.Client.Patch(ctx, key, patchType, data, options, subresource); err != nil {
		return err
	}
	if key.GroupKind() == catalog.CRDKind {
		return w.awaitEditedCRD(ctx, key.Name)
	}
	return nil
}

// Merge is Patch for a merge patch of the object itself.
func (w *Writer) Merge(ctx context.Context, key object.Key, fields map[string]any) error {
	data, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	return w.Patch(ctx, key, types.MergePatchType, data, "")
}

// Delete asks for an object's deletion, by default in the background. It does
// not wait for finalizers. A Pod gets a grace period only where a kubelet is there to end it.
func (w *Writer) Delete(ctx context.Context, key object.Key, propagation metav1.DeletionPropagation) error {
	options := metav1.DeleteOptions{PropagationPolicy: new(cmp.Or(propagation, metav1.DeletePropagationBackground))}
	uid, err := w.permit(ctx, key)
	if err != nil {
		return err
	}
	if uid != nil {
		options.Preconditions = &metav1.Preconditions{UID: uid}
	}
	if key.GroupKind() == catalog.CRDKind {
		return w.deleteCRD(ctx, catalog.CRDKey(key.Name), options)
	}
	return w.Client.Delete(ctx, key, options)
}

// awaitEditedCRD is awaitCRD, unless the edit was to a CRD on its way out.
func (w *Writer) awaitEditedCRD(ctx context.Context, name string) error {
	if err := w.Mirror.Sync(ctx); err != nil {
		return err
	}
	if crd := w.Mirror.Get(catalog.CRDKey(name)); crd == nil || object.IsTerminating(crd) {
		return nil
	}
	return w.awaitCRD(ctx, name)
}

// permit readies a step's write to an existing object, or refuses it. It returns the object's UID on a borrowed cluster.
func (w *Writer) permit(ctx context.Context, key object.Key) (*types.UID, error) {
	if w.Site.IsBare() {
		return nil, nil
	}
	obj, err := w.Fetch(ctx, key)
	if err != nil {
		return nil, err
	}
	key = object.KeyOf(obj)
	w.Mirror.ExpectVersion(obj)
	if err := w.Mirror.Sync(ctx); err != nil {
		return nil, err
	}
	if !w.Site.Borrowed {
		w.Mirror.Lend(key)
		return nil, nil
	}
	if w.Mirror.IsTheirs(obj) {
		return nil, fmt.Errorf("%s is someone else's: %w", key, ErrNotOurs)
	}
	return new(obj.GetUID()), nil
}

// checkUnused refuses the removal of a CRD that other people have begun to use.
func (w *Writer) checkUnused(ctx context.Context, crd *unstructured.Unstructured) error {
	if !w.Site.Borrowed {
		return nil
	}
	w.Mirror.Recheck(catalog.DefinitionOf(crd).GroupKind())
	if err := w.Mirror.Sync(ctx); err != nil {
		return err
	}
	if obj := w.Mirror.OthersObjectOf(crd); obj != nil {
		return fmt.Errorf("%s is someone else's, and would go with CRD %s: %w", object.KeyOf(obj), crd.GetName(), ErrNotOurs)
	}
	return nil
}

// ErrNotOurs is wrapped by the error for a write to an object that the run did not create, on a borrowed cluster.
var ErrNotOurs = errors.New("on a cluster that is not its own, Reconverge changes only what the run created")

// useAsItIs returns nil if someone else's object can stand for the wanted one, and refusal otherwise.
func useAsItIs(wanted, existing *unstructured.Unstructured, refusal error) error {
	switch key := object.KeyOf(existing); {
	case object.IsTerminating(existing):
	case key.GroupKind() == catalog.NamespaceKind:
		return nil
	case key.GroupKind() == catalog.CRDKind:
		served := catalog.DefinitionOf(existing).Served()
		for _, r := range catalog.DefinitionOf(wanted).Served() {
			if !slices.Contains(served, r) {
				return fmt.Errorf("the cluster's CRD does not serve %s as this one does, and %w", r.Version, refusal)
			}
		}
		return nil
	}
	return refusal
}
