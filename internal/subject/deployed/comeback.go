package deployed

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// installedPods returns the ready pods of the manifests, whatever their workloads, but for the controller's.
func (d *deployment) installedPods(ctx context.Context) (ready []pod, err error) {
	list, err := d.client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for i := range list.Items {
		p := newPod(&list.Items[i], list.Items[i].Spec.Containers[0].Name)
		if p.ready() && p.Spec.RestartPolicy == corev1.RestartPolicyAlways && d.isInstalled(p.Pod) {
			ready = append(ready, p)
		}
	}
	return ready, nil
}

func (in *installation) isInstalled(p *corev1.Pod) bool {
	written := &unstructured.Unstructured{}
	written.SetKind("Pod")
	written.SetNamespace(p.Namespace)
	written.SetName(p.Name)
	if owner := metav1.GetControllerOf(p); owner != nil {
		written.SetAPIVersion(owner.APIVersion)
		written.SetKind(owner.Kind)
		written.SetName(owner.Name)
	}
	return contains(in.scaffolding, scenario.Object{Unstructured: written}) ||
		slices.ContainsFunc(in.companions, func(w *workload) bool { return w.Namespace == p.Namespace && w.owns(p) })
}

// awaitComeback waits until pods that a restart of the nodes has ended can be reached again. That time is not the controller's.
func (d *deployment) awaitComeback(ctx context.Context, ended []pod) error {
	return d.awaitAfter(ctx, "the restart of the nodes", func() error { return d.checkComeback(ctx, ended) })
}

// Outlast also waits for pods that the fault has had replaced. That time is not the controller's.
func (d *deployment) Outlast(ctx context.Context, fault func() error) error {
	before, err := d.installedPods(ctx)
	if err != nil {
		return err
	}
	if err := fault(); err != nil {
		return err
	}
	return d.awaitAfter(ctx, "the experiment", func() error { return d.checkRecovery(ctx, before) })
}

// checkRecovery fails until each workload has as many pods that can be reached as it had before.
func (d *deployment) checkRecovery(ctx context.Context, before []pod) error {
	ready, err := d.installedPods(ctx)
	if err != nil {
		return err
	}
	missing, images := map[string]int{}, map[types.UID]string{}
	for _, p := range before {
		if !p.terminating() {
			missing[p.workload()]++
		}
		images[p.UID] = p.main.ImageID
	}
	for _, p := range ready {
		// With no probe, the idle image that a pod failure swaps in is ready until the kubelet has swapped it back.
		if image, known := images[p.UID]; p.terminating() || known && image != p.main.ImageID {
			continue
		}
		if err := d.checkServices(ctx, p); err != nil {
			return err
		}
		missing[p.workload()]--
	}
	for _, p := range before {
		if missing[p.workload()] > 0 {
			return fmt.Errorf("neither pod %s/%s nor a successor is ready", p.Namespace, p.Name)
		}
	}
	return nil
}

func (d *deployment) awaitAfter(ctx context.Context, fault string, check func() error) error {
	var lacking error
	err := wait.PollUntilContextTimeout(ctx, tick, d.startLimit, true, func(context.Context) (bool, error) {
		lacking = check()
		return lacking == nil, nil
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("%s after %s: %w", d.startLimit, fault, lacking)
	}
	return err
}

func (d *deployment) checkComeback(ctx context.Context, ended []pod) error {
	for _, old := range ended {
		current, err := d.client.CoreV1().Pods(old.Namespace).Get(ctx, old.Name, metav1.GetOptions{})
		if err != nil {
			if err = unlessGone(err); err != nil {
				return err
			}
			continue
		}
		p := newPod(current, old.main.Name)
		if !p.finished() && (!p.ready() || p.main.ContainerID == old.main.ContainerID) {
			return errors.New(p.obstacle().what)
		}
		if err := d.checkServices(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

// checkServices fails while an installed Service that selects a ready pod does not lead to its new address.
func (d *deployment) checkServices(ctx context.Context, p pod) error {
	for _, obj := range d.scaffolding {
		selector, _, _ := unstructured.NestedStringMap(obj.Object, "spec", "selector")
		if !object.KeyOf(obj.Unstructured).IsCore("Service") || namespaceOf(obj) != p.Namespace || !p.ready() ||
			len(selector) == 0 || !labels.SelectorFromSet(selector).Matches(labels.Set(p.Labels)) {
			continue
		}
		options := metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + obj.GetName()}
		list, err := d.client.DiscoveryV1().EndpointSlices(p.Namespace).List(ctx, options)
		if err != nil {
			return err
		}
		leads := func(e discoveryv1.Endpoint) bool {
			return slices.Contains(e.Addresses, p.Status.PodIP) && (e.Conditions.Ready == nil || *e.Conditions.Ready)
		}
		if !slices.ContainsFunc(list.Items, func(s discoveryv1.EndpointSlice) bool { return slices.ContainsFunc(s.Endpoints, leads) }) {
			return fmt.Errorf("the Service %s/%s does not lead to pod %s", p.Namespace, obj.GetName(), p.Name)
		}
	}
	return nil
}
