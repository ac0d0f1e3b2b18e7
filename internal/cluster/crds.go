package cluster

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

const crdLimit = 2 * time.Minute

// installedCRD is what SetCRDs was given, and what the server made of it.
type installedCRD struct{ given, stored *unstructured.Unstructured }

// SetCRDs makes these the installed CRDs, beside any in the start-up
// inventory, and returns once they are served, discoverable and mirrored. A
// CRD that differs is replaced, and its objects are lost.
func (c *Cluster) SetCRDs(ctx context.Context, crds []*unstructured.Unstructured) error {
	ctx, cancel := context.WithTimeout(ctx, crdLimit)
	defer cancel()
	if err := c.Sync(ctx); err != nil {
		return err
	}
	wanted := map[string]*unstructured.Unstructured{}
	for _, crd := range crds {
		if key := object.KeyOf(crd); key.GroupKind() != crdKind {
			return fmt.Errorf("%s is not a CustomResourceDefinition", key)
		}
		wanted[crd.GetName()] = crd
	}

	var unwanted, absent []*unstructured.Unstructured
	for key, current := range c.mirror.ofKind(crdKind) {
		switch crd := wanted[key.Name]; {
		case crd != nil && c.isInstalled(crd, current):
			delete(wanted, key.Name)
		case c.mirror.isRunsCRD(current):
			// One that other people have begun to use stays, unless it is in the way.
			if err := c.checkUnused(ctx, current); err == nil {
				unwanted = append(unwanted, current)
			} else if crd != nil || !errors.Is(err, ErrNotOurs) {
				return err
			}
		}
	}
	for _, crd := range wanted {
		absent = append(absent, crd)
	}
	if err := forEach(ctx, unwanted, c.uninstallCRD); err != nil {
		return err
	}
	if err := forEach(ctx, absent, c.installCRD); err != nil || !c.site.Full {
		return err
	}
	return c.awaitCollector(ctx, absent)
}

func (c *Cluster) isInstalled(crd, current *unstructured.Unstructured) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	installed, ok := c.installed[crd.GetName()]
	return ok && (installed.stored == current || sameContent(installed.stored, current)) &&
		reflect.DeepEqual(installed.given.Object, crd.Object)
}

func (c *Cluster) installCRD(ctx context.Context, crd *unstructured.Unstructured) error {
	if err := c.Apply(ctx, crd); err != nil {
		return fmt.Errorf("install CRD %s: %w", crd.GetName(), err)
	}
	if stored := c.mirror.get(crdKey(crd.GetName())); stored != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.installed[crd.GetName()] = installedCRD{crd.DeepCopy(), stored}
	}
	return nil
}

func (c *Cluster) uninstallCRD(ctx context.Context, crd *unstructured.Unstructured) error {
	for _, obj := range c.mirror.ofKind(definition{crd}.groupKind()) {
		if err := c.purge(ctx, obj); err != nil {
			return err
		}
	}
	if err := c.purge(ctx, crd); err != nil {
		return err
	}
	return c.awaitCRDGone(ctx, definition{crd})
}

// awaitCRD returns once a CRD that was just written can be used.
func (c *Cluster) awaitCRD(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, crdLimit)
	defer cancel()
	var crd definition
	err := c.poll(ctx, "CRD "+name+" to be established", func() (bool, error) {
		if crd.Unstructured = c.mirror.get(crdKey(name)); crd.Unstructured == nil {
			return false, nil
		}
		if names := crd.condition("NamesAccepted"); names["status"] == "False" {
			return false, apierrors.NewBadRequest(fmt.Sprintf("the names of CRD %s are not accepted: %v", name, names["message"]))
		}
		if !crd.established() {
			return false, nil
		}
		if c.site.Borrowed { // It may have several servers, which is what the delay is for.
			return true, nil
		}
		return c.backdate(ctx, crd)
	})
	if err != nil {
		return err
	}
	if err := c.awaitDiscovery(ctx, crd, crd.served()); err != nil {
		return err
	}
	if c.site.isBare() {
		return c.mirror.awaitLists(ctx, nil)
	}
	return c.mirror.awaitLists(ctx, new(crd.groupKind()))
}

// backdate makes a CRD look long established. For its first five seconds the
// server holds each create for two, so that other servers can catch up.
func (c *Cluster) backdate(ctx context.Context, crd definition) (done bool, err error) {
	const age = time.Minute
	since, _ := time.Parse(time.RFC3339, field[string](crd.condition("Established"), "lastTransitionTime"))
	if time.Since(since) >= age {
		return true, nil
	}
	status := field[map[string]any](crd.Object, "status")
	edited := definition{(&unstructured.Unstructured{Object: map[string]any{"status": status}}).DeepCopy()}
	edited.condition("Established")["lastTransitionTime"] = since.Add(-age).Format(time.RFC3339)
	err = c.amend(ctx, crd.Unstructured, edited.Object, "status")
	if apierrors.IsConflict(err) {
		c.Wrote(crdKey(crd.GetName()), 0)
		err = nil
	}
	return false, err
}

func (c *Cluster) awaitCRDGone(ctx context.Context, crd definition) error {
	ctx, cancel := context.WithTimeout(ctx, crdLimit)
	defer cancel()
	err := c.poll(ctx, "CRD "+crd.GetName()+" to go", func() (bool, error) {
		current := c.mirror.get(crdKey(crd.GetName()))
		return current == nil || current.GetUID() != crd.GetUID(), nil
	})
	if err != nil {
		return err
	}
	c.mu.Lock()
	delete(c.installed, crd.GetName())
	c.mu.Unlock()
	return c.awaitDiscovery(ctx, crd, nil)
}

// deleteCRD waits for the CRD to go, unless a finalizer may keep it: that is for the subject to remove.
func (c *Cluster) deleteCRD(ctx context.Context, key object.Key, options metav1.DeleteOptions) error {
	if err := c.Sync(ctx); err != nil {
		return err
	}
	crd := c.mirror.get(key)
	if crd != nil {
		if err := c.checkUnused(ctx, crd); err != nil {
			return err
		}
	}
	if err := c.delete(ctx, key, options); err != nil || crd == nil {
		return err
	}
	held := len(crd.GetFinalizers()) > 0 || *options.PropagationPolicy != metav1.DeletePropagationBackground
	for _, obj := range c.mirror.ofKind(definition{crd}.groupKind()) {
		held = held || len(obj.GetFinalizers()) > 0
	}
	if held {
		return nil
	}
	return c.awaitCRDGone(ctx, definition{crd})
}
