package gc

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/model/object"
)

// duePatience ends the wait for work that the cluster should do and does not. It outlasts a Pod's default grace period.
const duePatience = 45 * time.Second

// task is work that is due on one generation of an object.
type task struct {
	uid         types.UID
	generation  int64
	terminating bool
}

// workIsDue reports whether a full cluster's own controllers are plainly about to change the run's objects.
func (c *Collector) workIsDue(ctx context.Context) (bool, error) {
	if err := c.Mirror.Sync(ctx); err != nil {
		return false, err
	}
	if count := c.Mirror.ChangeCount(); count != c.settledAt {
		shown := c.Mirror.Snapshot()
		all := append(c.Mirror.Byproducts(), shown...)
		graph, due := newOwnership(all), map[task]time.Time{}
		for _, obj := range all {
			// An owner that cannot be looked up just now is not plainly gone.
			if do, _ := c.nextWrite(ctx, obj, shown, graph); do != nil || isUnderWay(obj) {
				t := task{obj.GetUID(), obj.GetGeneration(), object.IsTerminating(obj)}
				if due[t] = c.due[t]; due[t].IsZero() {
					due[t] = time.Now()
				}
			}
		}
		c.settledAt, c.due = count, due
	}
	for _, since := range c.due {
		if time.Since(since) < duePatience {
			return true, nil
		}
	}
	return false, ctx.Err()
}

// isUnderWay picks a workload that its controller has yet to see, and a Pod that is starting or stopping.
func isUnderWay(obj *unstructured.Unstructured) bool {
	switch object.KeyOf(obj).QualifiedKind() {
	case "Deployment.apps", "ReplicaSet.apps", "StatefulSet.apps", "DaemonSet.apps":
		return !object.IsTerminating(obj) && object.Field[int64](obj.Object, "status", "observedGeneration") < obj.GetGeneration()
	case "Pod":
		if object.IsTerminating(obj) {
			return len(obj.GetFinalizers()) == 0
		}
		stuck := func(container map[string]any) bool {
			reason := object.Field[string](container, "state", "waiting", "reason")
			return reason != "" && reason != "ContainerCreating" && reason != "PodInitializing"
		}
		return object.Field[string](obj.Object, "status", "phase") == "Pending" &&
			object.Find(object.Items(obj.Object, "status", "conditions"), "type", "PodScheduled")["status"] != "False" &&
			!slices.ContainsFunc(object.Items(obj.Object, "status", "initContainerStatuses"), stuck) &&
			!slices.ContainsFunc(object.Items(obj.Object, "status", "containerStatuses"), stuck)
	}
	return false
}
