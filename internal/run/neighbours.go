package run

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/cluster/sidecar"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// scaling is a change of a workload's replicas.
type scaling struct {
	workload object.Key
	from, to int64
}

// autoscale does what the controller of a HorizontalPodAutoscaler would under another load.
func (t *otherTool) autoscale(ctx context.Context, key object.Key) error {
	autoscaler := t.find(key)
	if autoscaler == nil {
		return stepError{fmt.Errorf("%s is gone", key)}
	}
	spec := object.Field[map[string]any](autoscaler.Object, "spec")
	target := func(field string) string { return object.Field[string](spec, "scaleTargetRef", field) }
	s := scaling{workload: object.OwnerKey(autoscaler, target("apiVersion"), target("kind"), target("name"))}
	workload := t.find(s.workload)
	if workload == nil || !s.workload.IsWorkload() {
		return stepError{fmt.Errorf("%s scales no workload that is there", key)}
	}
	s.from = object.Field[int64](workload.Object, "spec", "replicas")
	least, most := max(1, object.Field[int64](spec, "minReplicas")), object.Field[int64](spec, "maxReplicas")
	if s.to = min(max(s.from+1, least), most); s.to == s.from {
		s.to = max(s.from-1, least)
	}
	if s.to == s.from {
		return stepError{fmt.Errorf("%s allows only %d replicas", key, s.from)}
	}
	t.scaled = append(t.scaled, s)
	return t.scale(ctx, s.workload, s.to)
}

func (t *otherTool) scaleBack(ctx context.Context, s scaling) error {
	if workload := t.find(s.workload); workload != nil && object.Field[int64](workload.Object, "spec", "replicas") == s.from {
		t.seen.Undone = append(t.seen.Undone, judge.Undone{Object: s.workload, What: judge.ReplicasMark})
		return nil
	}
	return t.scale(ctx, s.workload, s.from)
}

func (t *otherTool) scale(ctx context.Context, workload object.Key, replicas int64) error {
	if err := t.merge(ctx, workload, map[string]any{"spec": map[string]any{"replicas": replicas}}); err != nil && !apierrors.IsNotFound(err) {
		return stepError{err}
	}
	return nil
}

var restartedAt = []string{"spec", "template", "metadata", "annotations", "kubectl.kubernetes.io/restartedAt"}

func (t *otherTool) restartRollout(ctx context.Context, workload object.Key, source scenario.Source) error {
	if t.restarted == nil {
		t.restarted = map[object.Key][]types.UID{}
	}
	t.restarted[workload] = t.podsOf(workload)
	mark := map[string]any{}
	if err := unstructured.SetNestedField(mark, t.cluster.Now().UTC().Format(time.RFC3339), restartedAt...); err != nil {
		return err
	}
	return t.writer.Patch(ctx, workload, scenario.Patch{Merge: mark}, source)
}

func (t *otherTool) podsOf(workload object.Key) (pods []types.UID) {
	for _, pod := range t.cluster.Mirror.OfKind(catalog.PodKind) {
		if object.WorkloadOrSelf(pod) == workload && !object.IsTerminating(pod) {
			pods = append(pods, pod.GetUID())
		}
	}
	return pods
}

// checkRestarts finds the workloads that have lost their mark before it had replaced all their Pods.
func (t *otherTool) checkRestarts() {
	for _, key := range slices.SortedFunc(maps.Keys(t.restarted), object.Key.Compare) {
		isOld := func(pod types.UID) bool { return slices.Contains(t.restarted[key], pod) }
		if workload := t.find(key); workload != nil && object.Field[string](workload.Object, restartedAt...) == "" && slices.ContainsFunc(t.podsOf(key), isOld) {
			t.seen.Undone = append(t.seen.Undone, judge.Undone{Object: key, What: judge.RestartMark})
		}
	}
	t.restarted = nil
}

func (t *otherTool) inject(ctx context.Context, into scenario.Ref) error {
	webhook, err := sidecar.Start(ctx, t.cluster, into)
	if err == nil {
		t.webhooks = append(t.webhooks, webhook)
	}
	return err
}

func (t *otherTool) close() {
	for _, webhook := range t.webhooks {
		webhook.Close()
	}
}
