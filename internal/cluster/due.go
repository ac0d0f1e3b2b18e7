package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/model/object"
)

const (
	// duePatience ends the wait for work that the cluster should do and does not. It outlasts a Pod's default grace period.
	duePatience = 45 * time.Second
	// collectorPatience is how long a running garbage collector may take over a kind that it knows.
	collectorPatience = 5 * time.Second
	probePeriod       = time.Second
)

// task is work that is due on one generation of an object.
type task struct {
	uid         types.UID
	generation  int64
	terminating bool
}

// workIsDue reports whether a full cluster's own controllers are plainly about to change the run's objects.
func (c *Cluster) workIsDue(ctx context.Context) (bool, error) {
	if err := c.Sync(ctx); err != nil {
		return false, err
	}
	state := &c.collector
	if count := c.mirror.changeCount(); count != state.settledAt {
		shown := c.mirror.snapshot()
		all := append(c.mirror.withRole(byproduct), shown...)
		graph, due := newOwnership(all), map[task]time.Time{}
		for _, obj := range all {
			// An owner that cannot be looked up just now is not plainly gone.
			if do, _ := c.choreFor(ctx, obj, shown, graph); do != nil || isUnderWay(obj) {
				t := task{obj.GetUID(), obj.GetGeneration(), isTerminating(obj)}
				if due[t] = state.due[t]; due[t].IsZero() {
					due[t] = time.Now()
				}
			}
		}
		state.settledAt, state.due = count, due
	}
	for _, since := range state.due {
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
		return !isTerminating(obj) && field[int64](obj.Object, "status", "observedGeneration") < obj.GetGeneration()
	case "Pod":
		if isTerminating(obj) {
			return len(obj.GetFinalizers()) == 0
		}
		stuck := func(container map[string]any) bool {
			reason := field[string](container, "state", "waiting", "reason")
			return reason != "" && reason != "ContainerCreating" && reason != "PodInitializing"
		}
		return field[string](obj.Object, "status", "phase") == "Pending" &&
			find(items(obj.Object, "status", "conditions"), "type", "PodScheduled")["status"] != "False" &&
			!slices.ContainsFunc(items(obj.Object, "status", "initContainerStatuses"), stuck) &&
			!slices.ContainsFunc(items(obj.Object, "status", "containerStatuses"), stuck)
	}
	return false
}

// awaitCollector returns once the garbage collector knows the kinds of new CRDs. It looks for
// kinds every 30 s, and until then a deleted owner's dependents would stay for longer than a deadline.
func (c *Cluster) awaitCollector(ctx context.Context, crds []*unstructured.Unstructured) error {
	var owners []metav1.OwnerReference
	for _, crd := range crds {
		if r, ok := (definition{crd}).resource(); ok {
			owners = append(owners, metav1.OwnerReference{APIVersion: r.GroupVersion().String(), Kind: r.Kind})
		}
	}
	if len(owners) == 0 {
		return nil
	}
	if running, err := c.collects(ctx, []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap"}}, collectorPatience); !running {
		return err
	}
	// Each try is a new object, since the collector backs off from one that it has failed on.
	for until := time.Now().Add(duePatience); time.Now().Before(until); {
		if known, err := c.collects(ctx, owners, probePeriod); known || err != nil {
			return err
		}
	}
	return nil
}

// collects reports whether a ConfigMap whose owners do not exist is collected in time.
func (c *Cluster) collects(ctx context.Context, owners []metav1.OwnerReference, patience time.Duration) (bool, error) {
	probe := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMap"}}
	probe.SetNamespace(metav1.NamespaceDefault)
	probe.SetName(fmt.Sprintf("reconverge-probe-%x", time.Now().UnixNano()))
	for i := range owners {
		owners[i].Name, owners[i].UID = probe.GetName(), types.UID(fmt.Sprint(probe.GetName(), "-", i))
	}
	probe.SetOwnerReferences(owners)
	remove, err := c.Install(ctx, []*unstructured.Unstructured{probe})
	if err != nil {
		return false, ctx.Err() // A quota or a policy may forbid it, which is no reason to give up the run.
	}
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	collected := c.mirror.await(limited, func() bool { return c.mirror.get(object.KeyOf(probe)) == nil }) == nil
	return collected, errors.Join(ctx.Err(), remove(ctx))
}
