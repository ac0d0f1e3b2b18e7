package deployed

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/reconverge/reconverge/internal/model/install"
)

// workload is one Deployment of the manifests.
type workload struct {
	*install.Deployment
	selector string
	// container is the one that runs the program. The others are sidecars.
	container string
	// probed says that it has a readiness probe.
	probed bool
	// metricsPort is "" if it names none.
	metricsPort string
}

func newWorkload(d *install.Deployment) (*workload, error) {
	selector, err := metav1.LabelSelectorAsSelector(d.Spec.Selector)
	if err != nil {
		return nil, d.Source.Errorf("%s has a bad selector: %w", d, err)
	}
	// An empty selector would make every pod of the namespace the controller's.
	main, found := d.Container()
	if selector.String() == "" || !found {
		return nil, d.Source.Errorf("%s needs a selector and a container", d)
	}
	return &workload{Deployment: d, selector: selector.String(), container: main.Name, probed: main.ReadinessProbe != nil, metricsPort: metricsPort(main)}, nil
}

func (w *workload) replicas() int {
	if w.Spec.Replicas == nil {
		return 1
	}
	return max(1, int(*w.Spec.Replicas))
}

func (w *workload) scale(ctx context.Context, client kubernetes.Interface, replicas int) error {
	return w.patch(ctx, client, fmt.Sprintf(`{"spec":{"replicas":%d}}`, replicas))
}

func (w *workload) patch(ctx context.Context, client kubernetes.Interface, patch string) error {
	_, err := client.AppsV1().Deployments(w.Namespace).Patch(ctx, w.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	return err
}

func (w *workload) pods(ctx context.Context, client kubernetes.Interface) ([]pod, error) {
	list, err := client.CoreV1().Pods(w.Namespace).List(ctx, metav1.ListOptions{LabelSelector: w.selector})
	if err != nil {
		return nil, err
	}
	var pods []pod
	for i := range list.Items {
		if w.owns(&list.Items[i]) {
			pods = append(pods, newPod(&list.Items[i], w.container))
		}
	}
	return pods, nil
}

// owns tells the Deployment's pods from others that have the same labels.
func (w *workload) owns(p *corev1.Pod) bool {
	owner := metav1.GetControllerOf(p)
	return owner != nil && owner.Name == w.Name+"-"+p.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
}
