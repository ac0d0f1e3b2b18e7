package run

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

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
