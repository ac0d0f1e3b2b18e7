package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/model/object"
)

const (
	resetLimit = 2 * time.Minute
	// resetRounds, with the pauses between failed ones, gives admission some seconds to forget a policy.
	resetRounds = 20
)

// Reset returns the cluster to its start-up inventory, but leaves the CRDs and any groundwork. The subject must have stopped.
// On a borrowed cluster it only removes what the run created.
func (c *Cluster) Reset(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, resetLimit)
	defer cancel()
	reset := c.resetBare
	if !c.site.isBare() {
		reset = c.sweep
	}
	if err := reset(ctx); err != nil {
		return fmt.Errorf("reset the cluster: %w", err)
	}
	c.mirror.closeRun()
	c.AllowUnknownFields(false)
	c.mu.Lock()
	defer c.mu.Unlock()
	spared := c.spared()
	maps.DeleteFunc(c.applied, func(uid types.UID, _ *unstructured.Unstructured) bool {
		return !slices.ContainsFunc(spared, func(obj *unstructured.Unstructured) bool { return obj.GetUID() == uid })
	})
	return nil
}

func (c *Cluster) resetBare(ctx context.Context) (err error) {
	for round, delay := 0, firstRetry; round < resetRounds; round++ {
		if err = c.resetOnce(ctx, err != nil); err == nil && c.isClean() {
			return nil
		}
		if err != nil {
			if _, answered := errors.AsType[*apierrors.StatusError](err); !answered || sleep(ctx, delay) != nil {
				break
			}
			delay = min(2*delay, lastRetry)
		}
	}
	if left := append(c.litter(), c.mirror.missing()...); err == nil && len(left) > 0 {
		err = fmt.Errorf("%d objects still differ from the start, such as %s", len(left), object.KeyOf(left[0]))
	}
	if err == nil {
		err = errors.New("something keeps writing to it")
	}
	return err
}

func (c *Cluster) isClean() bool {
	return len(c.litter()) == 0 && len(c.mirror.missing()) == 0
}

func (c *Cluster) resetOnce(ctx context.Context, failedBefore bool) error {
	if err := c.disableConversion(ctx, failedBefore); err != nil {
		return err
	}
	if err := c.Sync(ctx); err != nil {
		return err
	}
	// Admission would stand in the way of the rest, and namespaces must be empty.
	var admission, ordinary, namespaces []*unstructured.Unstructured
	for _, obj := range c.litter() {
		switch key := object.KeyOf(obj); {
		case key.Group == "admissionregistration.k8s.io":
			admission = append(admission, obj)
		case key.GroupKind() == namespaceKind:
			namespaces = append(namespaces, obj)
		default:
			ordinary = append(ordinary, obj)
		}
	}
	for _, stage := range [][]*unstructured.Unstructured{admission, ordinary, namespaces} {
		if err := forEach(ctx, stage, c.revert); err != nil {
			return err
		}
	}
	if err := c.deleteAllEvents(ctx); err != nil {
		return err
	}
	if err := c.Sync(ctx); err != nil {
		return err
	}
	if err := forEach(ctx, c.mirror.missing(), c.recreate); err != nil {
		return err
	}
	return c.Sync(ctx)
}

// revert removes an object, or gives it back the content that it had at the start.
func (c *Cluster) revert(ctx context.Context, obj *unstructured.Unstructured) error {
	key := object.KeyOf(obj)
	original := c.mirror.original(key)
	if original == nil || isTerminating(obj) {
		return c.purge(ctx, obj)
	}
	client, err := c.clientFor(key)
	if err != nil {
		return err
	}
	restored := &unstructured.Unstructured{Object: content(original)}
	restored.SetResourceVersion(obj.GetResourceVersion())
	result, err := client.Update(ctx, restored, metav1.UpdateOptions{})
	if apierrors.IsInvalid(c.noteResult(key, result, err)) { // An immutable field differs.
		return c.purge(ctx, obj)
	}
	return err
}

func (c *Cluster) recreate(ctx context.Context, original *unstructured.Unstructured) error {
	key := object.KeyOf(original)
	client, err := c.clientFor(key)
	if err != nil {
		return err
	}
	result, err := client.Create(ctx, &unstructured.Unstructured{Object: content(original)}, metav1.CreateOptions{})
	return c.noteResult(key, result, err)
}

// purge deletes an object whatever its finalizers.
func (c *Cluster) purge(ctx context.Context, obj *unstructured.Unstructured) (err error) {
	key := object.KeyOf(obj)
	if len(obj.GetFinalizers()) > 0 {
		err = c.patch(ctx, key, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{}, "")
	}
	if err == nil {
		err = c.deleteNow(ctx, obj, metav1.DeletePropagationBackground)
	}
	if err == nil && key.GroupKind() == namespaceKind {
		bare := &unstructured.Unstructured{Object: content(obj)}
		bare.SetFinalizers(nil)
		err = c.finalizeNamespace(ctx, bare, nil)
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("remove %s: %w", key, err)
	}
	return nil
}

func (c *Cluster) deleteAllEvents(ctx context.Context) error {
	events, err := c.metadata.Resource(eventResource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	var namespaces []string
	for i := range events.Items {
		namespaces = append(namespaces, events.Items[i].Namespace)
	}
	slices.Sort(namespaces)
	for _, namespace := range slices.Compact(namespaces) {
		if err := c.deleteEvents(ctx, namespace); err != nil {
			return err
		}
	}
	return nil
}

// disableConversion turns off the conversion webhooks that cleaning would
// call, or with all every one, since they went with the subject. The CRD then
// differs, so SetCRDs installs it afresh.
func (c *Cluster) disableConversion(ctx context.Context, all bool) error {
	for key, crd := range c.mirror.ofKind(crdKind) {
		if field[string](crd.Object, "spec", "conversion", "strategy") != "Webhook" || !c.mirror.isRunsCRD(crd) || c.othersObjectOf(crd) != nil {
			continue
		}
		r, _ := definition{crd}.resource()
		if stored := field[[]any](crd.Object, "status", "storedVersions"); !all && len(stored) == 1 && stored[0] == r.Version {
			continue
		}
		patch := []byte(`{"spec":{"conversion":{"strategy":"None","webhook":null}}}`)
		if err := c.patch(ctx, key, types.MergePatchType, patch, metav1.PatchOptions{}, ""); err != nil {
			return err
		}
	}
	return nil
}
