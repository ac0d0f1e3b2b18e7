// Package reset returns a cluster to the state in which a run found it.
package reset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/cluster/api"
	"github.com/reconverge/reconverge/internal/cluster/apply"
	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/proc"
)

const (
	resetLimit = 2 * time.Minute
	// resetRounds, with the pauses between failed ones, gives admission some seconds to forget a policy.
	resetRounds = 25
)

// Cleaner removes what a run has left. It is safe for concurrent use.
type Cleaner struct {
	*api.Client
	writer        *apply.Writer
	prerequisites atomic.Pointer[prerequisites]
}

// New returns the cleaner for what a writer and a controller do.
func New(through *api.Client, w *apply.Writer) *Cleaner { return &Cleaner{Client: through, writer: w} }

// Reset returns the cluster to its start-up inventory, but leaves the CRDs and any prerequisites. The controller must have stopped.
// On a borrowed cluster it only removes what the run created.
func (c *Cleaner) Reset(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, resetLimit)
	defer cancel()
	reset := c.resetBare
	if !c.Site.IsBare() {
		reset = c.resetShared
	}
	if err := reset(ctx); err != nil {
		return fmt.Errorf("reset the cluster: %w", err)
	}
	c.Mirror.CloseRun()
	c.writer.Forget(c.spared())
	return nil
}

func (c *Cleaner) resetBare(ctx context.Context) (err error) {
	for round, delay := 0, api.Retries().DelayFunc(); round < resetRounds; round++ {
		if err = c.resetOnce(ctx, err != nil); err == nil && c.IsClean() {
			return nil
		}
		if err != nil {
			if _, answered := errors.AsType[*apierrors.StatusError](err); !answered || proc.Sleep(ctx, delay()) != nil {
				break
			}
		}
	}
	if left := append(c.dirty(), c.Mirror.Missing()...); err == nil && len(left) > 0 {
		err = fmt.Errorf("%d objects still differ from the start, such as %s", len(left), object.KeyOf(left[0]))
	}
	if err == nil {
		err = errors.New("something keeps writing to it")
	}
	return err
}

func (c *Cleaner) IsClean() bool {
	return len(c.dirty()) == 0 && len(c.Mirror.Missing()) == 0
}

func (c *Cleaner) resetOnce(ctx context.Context, failedBefore bool) error {
	if err := c.disableConversion(ctx, failedBefore); err != nil {
		return err
	}
	if err := c.Mirror.Sync(ctx); err != nil {
		return err
	}
	// Admission would stand in the way of the rest, and namespaces must be empty.
	var admission, ordinary, namespaces []*unstructured.Unstructured
	for _, obj := range c.dirty() {
		switch key := object.KeyOf(obj); {
		case key.Group == "admissionregistration.k8s.io":
			admission = append(admission, obj)
		case key.GroupKind() == catalog.NamespaceKind:
			namespaces = append(namespaces, obj)
		default:
			ordinary = append(ordinary, obj)
		}
	}
	for _, stage := range [][]*unstructured.Unstructured{admission, ordinary, namespaces} {
		if err := api.ForEach(ctx, stage, c.revert); err != nil {
			return err
		}
	}
	if err := c.deleteAllEvents(ctx); err != nil {
		return err
	}
	if err := c.Mirror.Sync(ctx); err != nil {
		return err
	}
	if err := api.ForEach(ctx, c.Mirror.Missing(), c.recreate); err != nil {
		return err
	}
	return c.Mirror.Sync(ctx)
}

// revert removes an object, or gives it back the content that it had at the start.
func (c *Cleaner) revert(ctx context.Context, obj *unstructured.Unstructured) error {
	key := object.KeyOf(obj)
	original := c.Mirror.Original(key)
	if original == nil || object.IsTerminating(obj) {
		return c.Purge(ctx, obj)
	}
	client, err := c.ClientFor(key)
	if err != nil {
		return err
	}
	restored := &unstructured.Unstructured{Object: object.Content(original)}
	restored.SetResourceVersion(obj.GetResourceVersion())
	result, err := client.Update(ctx, restored, metav1.UpdateOptions{})
	if apierrors.IsInvalid(c.NoteResult(key, result, err)) { // An immutable field differs.
		return c.Purge(ctx, obj)
	}
	return err
}

func (c *Cleaner) recreate(ctx context.Context, original *unstructured.Unstructured) error {
	key := object.KeyOf(original)
	client, err := c.ClientFor(key)
	if err != nil {
		return err
	}
	result, err := client.Create(ctx, &unstructured.Unstructured{Object: object.Content(original)}, metav1.CreateOptions{})
	return c.NoteResult(key, result, err)
}

func (c *Cleaner) deleteAllEvents(ctx context.Context) error {
	events, err := c.Metadata.Resource(catalog.EventResource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	var namespaces []string
	for i := range events.Items {
		namespaces = append(namespaces, events.Items[i].Namespace)
	}
	slices.Sort(namespaces)
	for _, namespace := range slices.Compact(namespaces) {
		if err := c.DeleteEvents(ctx, namespace); err != nil {
			return err
		}
	}
	return nil
}

// disableConversion turns off the conversion webhooks that cleaning would
// call, or with all every one, since they went with the controller. The CRD then
// differs, so SetCRDs installs it afresh.
func (c *Cleaner) disableConversion(ctx context.Context, all bool) error {
	for key, crd := range c.Mirror.OfKind(catalog.CRDKind) {
		if object.Field[string](crd.Object, "spec", "conversion", "strategy") != "Webhook" || !c.Mirror.IsRunsCRD(crd) || c.Mirror.OthersObjectOf(crd) != nil {
			continue
		}
		r, _ := catalog.DefinitionOf(crd).Resource()
		if stored := object.Field[[]any](crd.Object, "status", "storedVersions"); !all && len(stored) == 1 && stored[0] == r.Version {
			continue
		}
		patch := []byte(`{"spec":{"conversion":{"strategy":"None","webhook":null}}}`)
		if err := c.Patch(ctx, key, types.MergePatchType, patch, metav1.PatchOptions{}, ""); err != nil {
			return err
		}
	}
	return nil
}
