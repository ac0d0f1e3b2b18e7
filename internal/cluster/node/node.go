// Package node simulates a cluster's one node: the scheduler, the kubelet and a volume provisioner. No container runs.
//
// It has no goroutine or timer that writes. It acts only when it is given a turn, so it is exactly known when it is idle.
package node

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	networkingclient "k8s.io/client-go/kubernetes/typed/networking/v1"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/cluster/mirror"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// refusalRetry spaces out writes that the server refuses, as it does while a webhook is down.
const refusalRetry = 250 * time.Millisecond

// Node serves one run. Its methods must be called one at a time.
type Node struct {
	mirror   *mirror.Mirror
	client   corev1client.CoreV1Interface
	network  networkingclient.NetworkingV1Interface
	recorder *trace.Recorder
	kubelet  *kubelet
	clock    func() time.Time

	lives     map[types.UID]*life
	addresses addresses
	// armed are the faults for new Pods, and struck has the Pods that each type has hit.
	armed  []scenario.PodFault
	struck map[scenario.PodFaultType][]object.Key

	// settledAt is the mirror's change count when there was last nothing to do, and retryAt is set if something was refused then.
	settledAt uint64
	retryAt   time.Time
	wrote     bool
}

// Start adds the node and its StorageClass to a bare server. Both go when the server is reset.
func Start(ctx context.Context, on *cluster.Cluster, recorder *trace.Recorder, answers Answers) (*Node, error) {
	config := on.Config()
	config.ContentType, config.UserAgent = runtime.ContentTypeProtobuf, "kubelet"
	client, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	n := &Node{mirror: on.Mirror, clock: on.Now, client: client, recorder: recorder.For(trace.ByNode), lives: map[types.UID]*life{}, addresses: newAddresses()}
	if n.network, err = networkingclient.NewForConfig(config); err != nil {
		return nil, err
	}
	if n.kubelet, err = startKubelet(config.CAData, answers); err != nil {
		return nil, fmt.Errorf("start the simulated kubelet: %w", err)
	}
	if err := register(ctx, on.Writer, n.kubelet.port); err != nil {
		n.Close()
		return nil, fmt.Errorf("add the simulated node: %w", err)
	}
	return n, nil
}

// now is as exact as the server stores it.
func (n *Node) now() metav1.Time { return metav1.NewTime(n.clock()).Rfc3339Copy() }

// Close ends the commands that are running in Pods.
func (n *Node) Close() { n.kubelet.close() }

// Work does what a node does at once: it provisions volumes, binds Pods and starts their containers.
func (n *Node) Work(ctx context.Context) (busy bool, err error) {
	if err := n.mirror.Sync(ctx); err != nil {
		return false, err
	}
	count := n.mirror.ChangeCount()
	if count == n.settledAt && (n.retryAt.IsZero() || n.clock().Before(n.retryAt)) {
		return n.kubelet.isBusy(), nil
	}
	n.settledAt, n.retryAt, n.wrote = count, time.Time{}, false
	if err := errors.Join(n.tendVolumes(ctx), n.tendPods(ctx)); err != nil {
		return false, err
	}
	return n.wrote || n.kubelet.isBusy(), n.mirror.Sync(ctx)
}

// Advance does what takes a node time: Pods become ready, finish or go away, volumes grow and load balancers get their addresses.
func (n *Node) Advance(ctx context.Context) (made []trace.Progress, err error) {
	if _, err := n.Work(ctx); err != nil {
		return nil, err
	}
	for _, obj := range n.mirror.Snapshot() {
		var how string
		switch key := object.KeyOf(obj); {
		case key.IsCore("Pod"):
			how, err = n.advancePod(ctx, obj)
		case key.IsCore("PersistentVolumeClaim"):
			how, err = n.growVolume(ctx, obj)
		case object.WantsAddress(obj):
			how, err = n.giveAddress(ctx, obj)
		}
		if err != nil {
			return nil, err
		}
		if how != "" {
			made = append(made, trace.Progress{Object: obj, How: how})
		}
	}
	if len(made) > 0 {
		err = n.refresh(ctx)
	}
	return made, err
}

// refresh is Work after a change that only the node knows of.
func (n *Node) refresh(ctx context.Context) error {
	n.settledAt = 0
	_, err := n.Work(ctx)
	return err
}

// write is a request of the node.
type write struct {
	verb, subresource string
	key               object.Key
}

// note records a write and its result, which may be nil. What the server refuses is no error, and is tried again.
func (n *Node) note(w write, result metav1.Object, err error) (done bool, _ error) {
	event := trace.Event{Type: trace.Request, Verb: w.verb, Subresource: w.subresource, Object: w.key, Code: 200}
	refusal, refused := errors.AsType[*apierrors.StatusError](err)
	switch {
	case refused:
		event.Code, event.Message = int(refusal.ErrStatus.Code), refusal.ErrStatus.Message
		n.retryAt = n.clock().Add(refusalRetry)
	case err != nil:
		return false, fmt.Errorf("the simulated node cannot %s %s: %w", w.verb, w.key, err)
	case result != nil:
		event.Revision = object.Revision(result)
	}
	n.recorder.Record(event)
	n.mirror.Wrote(w.key, event.Revision)
	// After a conflict the mirror has a newer version to act on.
	n.wrote = n.wrote || !refused || apierrors.IsConflict(err)
	return !refused, nil
}

// typed reads an object that the server has validated.
func typed[T any](obj *unstructured.Unstructured) *T {
	if obj == nil {
		return nil
	}
	result := new(T)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, result)
	return result
}

func coreKey(kind, namespace, name string) object.Key {
	return object.Key{Kind: kind, Namespace: namespace, Name: name}
}
