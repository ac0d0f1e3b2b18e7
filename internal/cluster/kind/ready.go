package kind

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
)

const (
	readyLimit   = 5 * time.Minute
	requestLimit = 10 * time.Second
	pollInterval = 500 * time.Millisecond
)

// past tells a status that was written before a restart from a fresh one.
type past struct {
	time       time.Time
	containers []string
}

// awaitReady waits until a Pod that is created would run and reach the API server.
func awaitReady(ctx context.Context, client kubernetes.Interface, before past) error {
	var lacking error
	err := wait.PollUntilContextTimeout(ctx, pollInterval, readyLimit, true, func(context.Context) (bool, error) {
		limited, cancel := context.WithTimeout(ctx, requestLimit)
		defer cancel()
		lacking = checkReady(limited, client, before)
		return lacking == nil, nil
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("not ready after %s: %w", readyLimit, lacking)
	}
	return err
}

func checkReady(ctx context.Context, client kubernetes.Interface, before past) error {
	if err := client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error(); err != nil {
		return err
	}
	if _, err := client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{}); err != nil {
		return err
	}
	nodes, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, node := range nodes.Items {
		lease, err := client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Get(ctx, node.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if renewed := lease.Spec.RenewTime; renewed == nil || renewed.Time.Before(before.time) || !schedulable(node) {
			return fmt.Errorf("node %s has not reported ready", node.Name)
		}
	}
	if err := checkEndpoints(ctx, client, nodes.Items); err != nil {
		return err
	}
	pods, err := systemPods(ctx, client)
	if err != nil {
		return err
	}
	for _, pod := range pods {
		stale := func(c corev1.ContainerStatus) bool {
			return c.State.Running == nil || slices.Contains(before.containers, c.ContainerID)
		}
		if statuses := pod.Status.ContainerStatuses; len(statuses) == 0 || slices.ContainsFunc(statuses, stale) {
			return fmt.Errorf("pod %s/%s is not running", pod.Namespace, pod.Name)
		}
	}
	return nil
}

// A restart may give a node a new address, and for a while Pods are still sent to the old one.
func checkEndpoints(ctx context.Context, client kubernetes.Interface, nodes []corev1.Node) error {
	slice, err := client.DiscoveryV1().EndpointSlices(metav1.NamespaceDefault).Get(ctx, "kubernetes", metav1.GetOptions{})
	if err != nil {
		return err
	}
	known := sets.New[string]()
	for _, node := range nodes {
		for _, address := range node.Status.Addresses {
			known.Insert(address.Address)
		}
	}
	stale := func(endpoint discoveryv1.Endpoint) bool { return !known.HasAll(endpoint.Addresses...) }
	if len(slice.Endpoints) == 0 || slices.ContainsFunc(slice.Endpoints, stale) {
		return errors.New("the Service default/kubernetes does not lead to the nodes")
	}
	return nil
}

func schedulable(node corev1.Node) bool {
	ready := slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
	return ready && !slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool {
		return t.Key == corev1.TaintNodeNotReady || t.Key == corev1.TaintNodeUnreachable
	})
}

// systemPods are the control plane and what makes the network.
func systemPods(ctx context.Context, client kubernetes.Interface) ([]corev1.Pod, error) {
	pods, err := client.CoreV1().Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		return !pod.Spec.HostNetwork || pod.Spec.RestartPolicy != corev1.RestartPolicyAlways
	}), nil
}

func systemContainers(ctx context.Context, client kubernetes.Interface) ([]string, error) {
	pods, err := systemPods(ctx, client)
	var ids []string
	for _, pod := range pods {
		for _, status := range pod.Status.ContainerStatuses {
			ids = append(ids, status.ContainerID)
		}
	}
	return ids, err
}
