package chaosmesh

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chaos-mesh/chaos-mesh/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func (e experiment) killsContainers() bool {
	action, _, _ := unstructured.NestedString(e.Object, "spec", "action")
	return e.GetKind() == v1alpha1.KindPodChaos && action == string(v1alpha1.ContainerKillAction)
}

// containers gives the ID of each running container, under the name that it would have in a record.
func (a attempt) containers(ctx context.Context) (map[string]string, error) {
	var pods corev1.PodList
	if err := a.client.List(ctx, &pods); err != nil {
		return nil, err
	}
	ids := map[string]string{}
	for _, pod := range pods.Items {
		for _, c := range pod.Status.ContainerStatuses {
			if c.State.Running != nil {
				ids[strings.Join([]string{pod.Namespace, pod.Name, c.Name}, "/")] = c.ContainerID
			}
		}
	}
	return ids, nil
}

// awaitEnds waits for the kubelet to report the killed containers, whose pods pass for ready until then.
func (a attempt) awaitEnds(ctx context.Context, killed []*v1alpha1.Record, before map[string]string) error {
	for deadline := time.Now().Add(a.patience); ; {
		now, err := a.containers(ctx)
		if i := slices.IndexFunc(killed, func(r *v1alpha1.Record) bool { return now[r.Id] != "" && now[r.Id] == before[r.Id] }); i >= 0 {
			err = fmt.Errorf("%s has killed %s, but its pod's status says that it still runs", a.experiment, killed[i].Id)
		}
		if err == nil || time.Now().After(deadline) {
			return err
		}
		if err := a.Wait(ctx, poll); err != nil {
			return err
		}
	}
}
