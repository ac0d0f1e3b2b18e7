package run

import (
	"context"
	"encoding/json"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/cluster/workload"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// workloadMarker does the part of the kubelet and the workload controllers, where there are none.
type workloadMarker struct{ *world }

func (s *workloadMarker) marksReady() bool {
	return s.spec.Workloads == scenario.WorkloadsReady && !s.cluster.Site().Full
}

// markReady writes the ready status of the selected workloads that lack it.
func (s *workloadMarker) markReady(ctx context.Context, ref scenario.Ref) (marked bool, err error) {
	for _, obj := range s.cluster.Mirror.Snapshot() {
		status := workload.ReadyStatus(obj, s.cluster.Now())
		if status == nil || ref.Kind != "" && !ref.Matches(obj) {
			continue
		}
		key := object.KeyOf(obj)
		data, _ := json.Marshal(map[string]any{"status": status})
		s.recorder.Record(trace.Event{Type: trace.Lifecycle, Object: key, Text: "the stand-in marks " + key.String() + " ready"})
		err := s.change(ctx, key, trace.MarkedReady, func() error { return s.cluster.Writer.Patch(ctx, key, types.MergePatchType, data, "status") })
		if err != nil && !apierrors.IsNotFound(err) {
			return false, err
		}
		marked = true
	}
	return marked, nil
}

// isMarking picks the change by which the stand-in has made a workload ready.
func (s *workloadMarker) isMarking(change object.Change) bool {
	return s.marksReady() && change.Old != nil && change.New != nil && touchesOnlyStatus(change) &&
		workload.IsUnready(change.Old) && !workload.IsUnready(change.New)
}
