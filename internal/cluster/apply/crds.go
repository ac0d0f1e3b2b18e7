package apply

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/cluster/api"
	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/model/object"
)

const crdLimit = 2 * time.Minute

// installedCRD is what SetCRDs was given, and what the server made of it.
type installedCRD struct{ given, stored *unstructured.Unstructured }

// SetCRDs makes these the installed CRDs, beside any in the start-up
// inventory, and returns once they are served, discoverable and mirrored. A
// CRD that differs is replaced, and its objects are lost. Nobody may modify them afterwards.
func (w *Writer) SetCRDs(ctx context.Context, crds []*unstructured.Unstructured) error {
	ctx, cancel := context.WithTimeout(ctx, crdLimit)
	defer cancel()
	if err := w.Mirror.Sync(ctx); err != nil {
		return err
	}
	wanted := map[string]*unstructured.Unstructured{}
	for _, crd := range crds {
		if key := object.KeyOf(crd); key.GroupKind() != catalog.CRDKind {
			return fmt.Errorf("%s is not a CustomResourceDefinition", key)
		}
		wanted[crd.GetName()] = crd
	}

	var unwanted, absent []*unstructured.Unstructured
	for key, current := range w.Mirror.OfKind(catalog.CRDKind) {
		switch crd := wanted[key.Name]; {
		case crd != nil && w.isInstalled(crd, current):
			delete(wanted, key.Name)
		case w.Mirror.IsRunsCRD(current):
			// One that other people have begun to use stays, unless it is in the way.
			if err := w.checkUnused(ctx, current); err == nil {
				unwanted = append(unwanted, current)
			} else if crd != nil || !errors.Is(err, ErrNotOurs) {
				return err
			}
		}
	}
	for _, crd := range wanted {
		absent = append(absent, crd)
	}
	if err := api.ForEach(ctx, unwanted, w.uninstallCRD); err != nil {
		return err
	}
	if err := api.ForEach(ctx, absent, w.installCRD); err != nil || !w.Site.Full {
		return err
	}
	return w.awaitCollector(ctx, absent)
}

func (w *Writer) isInstalled(crd, current *unstructured.Unstructured) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	installed, ok := w.installed[crd.GetName()]
	return ok && (installed.stored == current || object.SameContent(installed.stored, current)) &&
		reflect.DeepEqual(installed.given.Object, crd.Object)
}

func (w *Writer) installCRD(ctx context.Context, crd *unstructured.Unstructured) error {
	if err := w.Apply(ctx, crd); err != nil {
		return fmt.Errorf("install CRD %s: %w", crd.GetName(), err)
	}
	if stored := w.Mirror.Get(catalog.CRDKey(crd.GetName())); stored != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.installed[crd.GetName()] = installedCRD{crd, stored}
	}
	return nil
}

func (w *Writer) uninstallCRD(ctx context.Context, crd *unstructured.Unstructured) error {
	for _, obj := range w.Mirror.OfKind(catalog.DefinitionOf(crd).GroupKind()) {
		if err := w.Purge(ctx, obj); err != nil {
			return err
		}
	}
	if err := w.Purge(ctx, crd); err != nil {
		return err
	}
	return w.awaitCRDGone(ctx, catalog.DefinitionOf(crd))
}

// awaitCRD returns once a CRD that was just written can be used.
func (w *Writer) awaitCRD(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, crdLimit)
	defer cancel()
	var crd catalog.Definition
	err := w.Poll(ctx, "CRD "+name+" to be established", func() (bool, error) {
		if crd.Unstructured = w.Mirror.Get(catalog.CRDKey(name)); crd.Unstructured == nil {
			return false, nil
		}
		if names := crd.Condition("NamesAccepted"); names["status"] == "False" {
			return false, apierrors.NewBadRequest(fmt.Sprintf("the names of CRD %s are not accepted: %v", name, names["message"]))
		}
		if !crd.Established() {
			return false, nil
		}
		if w.Site.Borrowed { // It may have several servers, which is what the delay is for.
			return true, nil
		}
		return w.backdate(ctx, crd)
	})
	if err != nil {
		return err
	}
	if err := w.awaitDiscovery(ctx, crd, crd.Served()); err != nil {
		return err
	}
	if w.Site.IsBare() {
		return w.Mirror.AwaitLists(ctx, nil)
	}
	return w.Mirror.AwaitLists(ctx, new(crd.GroupKind()))
}

// backdate makes a CRD look long established. For its first five seconds the
// server holds each create for two, so that other servers can catch up.
func (w *Writer) backdate(ctx context.Context, crd catalog.Definition) (done bool, err error) {
	// A virtual clock starts each run when the first began.
	const age = 30 * 24 * time.Hour
	since, _ := time.Parse(time.RFC3339, object.Field[string](crd.Condition("Established"), "lastTransitionTime"))
	if time.Since(since) >= age {
		return true, nil
	}
	status := object.Field[map[string]any](crd.Object, "status")
	edited := catalog.DefinitionOf((&unstructured.Unstructured{Object: map[string]any{"status": status}}).DeepCopy())
	edited.Condition("Established")["lastTransitionTime"] = time.Now().Add(-age).UTC().Format(time.RFC3339)
	err = w.Amend(ctx, crd.Unstructured, edited.Object, "status")
	if apierrors.IsConflict(err) {
		w.Mirror.Wrote(catalog.CRDKey(crd.GetName()), 0)
		err = nil
	}
	return false, err
}

func (w *Writer) awaitCRDGone(ctx context.Context, crd catalog.Definition) error {
	ctx, cancel := context.WithTimeout(ctx, crdLimit)
	defer cancel()
	err := w.Poll(ctx, "CRD "+crd.GetName()+" to go", func() (bool, error) {
		current := w.Mirror.Get(catalog.CRDKey(crd.GetName()))
		return current == nil || current.GetUID() != crd.GetUID(), nil
	})
	if err != nil {
		return err
	}
	w.mu.Lock()
	delete(w.installed, crd.GetName())
	w.mu.Unlock()
	return w.awaitDiscovery(ctx, crd, nil)
}

// deleteCRD waits for the CRD to go, unless a finalizer may keep it: that is for the controller to remove.
func (w *Writer) deleteCRD(ctx context.Context, key object.Key, options metav1.DeleteOptions) error {
	if err := w.Mirror.Sync(ctx); err != nil {
		return err
	}
	crd := w.Mirror.Get(key)
	if crd != nil {
		if err := w.checkUnused(ctx, crd); err != nil {
			return err
		}
	}
	if err := w.Client.Delete(ctx, key, options); err != nil || crd == nil {
		return err
	}
	held := len(crd.GetFinalizers()) > 0 || *options.PropagationPolicy != metav1.DeletePropagationBackground
	for _, obj := range w.Mirror.OfKind(catalog.DefinitionOf(crd).GroupKind()) {
		held = held || len(obj.GetFinalizers()) > 0
	}
	if held {
		return nil
	}
	return w.awaitCRDGone(ctx, catalog.DefinitionOf(crd))
}
