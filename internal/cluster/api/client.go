// Package api makes the harness's single requests to a server, and tells the mirror of them.
package api

import (
	"context"
	"encoding/json"
	"fmt"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"

	"github.com/reconverge/reconverge/internal/clock"
	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/cluster/mirror"
	"github.com/reconverge/reconverge/internal/model/object"
)

// createLimit is how long a create may outlast its context, for the sake of its reply.
const createLimit = 30 * time.Second

// Client makes single requests, and tells the mirror of its writes.
type Client struct {
	// HasKubelet says that a simulated node lets Pods go, so that they can be left their grace period.
	HasKubelet atomic.Bool
	Site       mirror.Tenancy
	Kinds      *catalog.Kinds
	Mirror     *mirror.Mirror
	Dynamic    dynamic.Interface
	Metadata   metadata.Interface
	Discovery  *discovery.DiscoveryClient
	// Clock is the virtual one that the server follows, if it does.
	Clock atomic.Pointer[clock.Clock]
}

// Now reads the server's clock.
func (c *Client) Now() time.Time {
	if virtual := c.Clock.Load(); virtual != nil {
		return (*virtual).Now()
	}
	return time.Now()
}

// Create creates an object as the run's.
func (c *Client) Create(ctx context.Context, client dynamic.ResourceInterface, obj *unstructured.Unstructured, options metav1.CreateOptions) (*unstructured.Unstructured, error) {
	key := object.KeyOf(obj)
	if err := c.Kinds.WhyUnlisted(key.GroupKind()); err != nil {
		return nil, fmt.Errorf("the kind cannot be listed, so its objects could be neither judged nor removed: %w", err)
	}
	if c.Site.Borrowed && ctx.Err() == nil {
		// Only the reply proves whose the object is, so Ctrl-C must not cut it off.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), createLimit)
		defer cancel()
	}
	result, err := client.Create(ctx, obj, options)
	if err == nil {
		c.Mirror.Created(object.KeyOf(result), result.GetUID())
	}
	return result, c.NoteResult(key, result, err)
}

// Fetch asks the server, not the mirror.
func (c *Client) Fetch(ctx context.Context, key object.Key) (*unstructured.Unstructured, error) {
	client, err := c.ClientFor(key)
	if err != nil {
		return nil, err
	}
	return client.Get(ctx, key.Name, metav1.GetOptions{})
}

func (c *Client) ClientFor(key object.Key) (dynamic.ResourceInterface, error) {
	r, err := c.Kinds.Get(key.GroupKind())
	if err != nil {
		return nil, err
	}
	return c.Dynamic.Resource(r.GroupVersionResource).Namespace(r.Namespace(key.Namespace)), nil
}

// NoteResult tells Sync of a write and returns its error. A write that failed
// may have happened all the same, or have met a version that the mirror lacks.
func (c *Client) NoteResult(key object.Key, result *unstructured.Unstructured, err error) error {
	if err != nil {
		c.Mirror.Wrote(key, 0)
	} else {
		c.Mirror.Wrote(key, object.Revision(result))
	}
	return asRefusal(err)
}

func (c *Client) Patch(ctx context.Context, key object.Key, patchType types.PatchType, data []byte, options metav1.PatchOptions, subresource string) error {
	client, err := c.ClientFor(key)
	if err != nil {
		return err
	}
	var subresources []string
	if subresource != "" {
		subresources = []string{subresource}
	}
	result, err := client.Patch(ctx, key.Name, patchType, data, options, subresources...)
	return c.NoteResult(key, result, err)
}

// Amend merges fields into obj, and conflicts if obj is not the latest version.
func (c *Client) Amend(ctx context.Context, obj *unstructured.Unstructured, fields map[string]any, subresource string) error {
	patch := unstructured.Unstructured{Object: fields}
	patch.SetResourceVersion(obj.GetResourceVersion())
	data, err := json.Marshal(patch.Object)
	if err != nil {
		return err
	}
	return c.Patch(ctx, object.KeyOf(obj), types.MergePatchType, data, metav1.PatchOptions{}, subresource)
}

func (c *Client) SetMetadata(ctx context.Context, obj *unstructured.Unstructured, name string, value any) error {
	return c.Amend(ctx, obj, map[string]any{"metadata": map[string]any{name: value}}, "")
}

func (c *Client) Delete(ctx context.Context, key object.Key, options metav1.DeleteOptions) error {
	client, err := c.ClientFor(key)
	if err != nil {
		return err
	}
	if key.GroupKind() == catalog.PodKind && !c.Site.Full && !c.HasKubelet.Load() {
		options.GracePeriodSeconds = new(int64(0))
	}
	defer c.Mirror.Wrote(key, 0)
	return client.Delete(ctx, key.Name, options)
}

// DeleteExactly deletes obj, and no later object of the same name.
func (c *Client) DeleteExactly(ctx context.Context, obj *unstructured.Unstructured, propagation metav1.DeletionPropagation) error {
	return c.Delete(ctx, object.KeyOf(obj), metav1.DeleteOptions{
		PropagationPolicy: &propagation,
		Preconditions:     metav1.NewUIDPreconditions(string(obj.GetUID())),
	})
}

// DeleteNow is deleteExactly with no grace period. On a bare server the object must have no finalizers.
func (c *Client) DeleteNow(ctx context.Context, obj *unstructured.Unstructured, propagation metav1.DeletionPropagation) error {
	key, options := object.KeyOf(obj), metav1.DeleteOptions{
		PropagationPolicy:  &propagation,
		Preconditions:      metav1.NewUIDPreconditions(string(obj.GetUID())),
		GracePeriodSeconds: new(int64(0)),
	}
	client, err := c.ClientFor(key)
	if kind := key.GroupKind(); err != nil || !c.Site.IsBare() || kind == catalog.NamespaceKind || kind == catalog.CRDKind {
		return c.Delete(ctx, key, options)
	}
	if err := client.Delete(ctx, key.Name, options); err != nil {
		return c.NoteResult(key, nil, err)
	}
	// Nothing can hold it back, so Sync need not ask the server what became of it.
	c.Mirror.ExpectGone(obj)
	return nil
}
