package deployed

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/reconverge/reconverge/internal/model/scenario"
)

// workload is one Deployment of the manifests.
type workload struct {
	appsv1.Deployment
	source   scenario.Source
	selector string
	// container is the one that runs the program. The others are sidecars.
	container string
	// probed says that it has a readiness probe.
	probed bool
	// metricsPort is "" if it names none.
	metricsPort string
}

func newWorkload(obj scenario.Object) (*workload, error) {
	w := &workload{source: obj.Source}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &w.Deployment); err != nil {
		return nil, obj.Source.Errorf("cannot read Deployment %s: %w", obj.GetName(), err)
	}
	w.Namespace = cmp.Or(w.Namespace, metav1.NamespaceDefault)
	selector, err := metav1.LabelSelectorAsSelector(w.Spec.Selector)
	if err != nil {
		return nil, obj.Source.Errorf("%s has a bad selector: %w", w, err)
	}
	containers := w.Spec.Template.Spec.Containers
	// An empty selector would make every pod of the namespace the subject's.
	if w.selector = selector.String(); w.selector == "" || len(containers) == 0 {
		return nil, obj.Source.Errorf("%s needs a selector and a container", w)
	}
	main := containers[0]
	for _, name := range []string{"manager", w.Spec.Template.Annotations["kubectl.kubernetes.io/default-container"]} {
		if i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == name }); i >= 0 {
			main = containers[i]
		}
	}
	w.container, w.probed, w.metricsPort = main.Name, main.ReadinessProbe != nil, metricsPort(main)
	return w, nil
}

func (w *workload) String() string { return "Deployment " + w.Namespace + "/" + w.Name }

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
