package run

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	"github.com/reconverge/reconverge/internal/cluster/sidecar"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// labelings is how often in a row the controller must undo the tool's work for that to be a fight.
const labelings = 3

// otherTool plays a tool that works on the same objects as the controller. It implements [scenario.Tool].
type otherTool struct {
	*world
	wait   *waiter
	writer *writer
	// held are the objects that it has put its finalizer on.
	held []object.Key
	// scaled are the workloads that it has scaled.
	scaled []scaling
	// restarted are the workloads that it has restarted, each with the Pods that it had then.
	restarted map[object.Key][]types.UID
	// webhooks are the servers that it has started.
	webhooks []*sidecar.Webhook
}

func (t *otherTool) Act(ctx context.Context, step scenario.OtherTool, source scenario.Source) error {
	if step.Action == scenario.RemoveFinalizer {
		selects := func(key object.Key) bool {
			return step.Object.MatchesName(key.Group, key.Kind, key.Namespace, key.Name)
		}
		return each(ctx, slices.DeleteFunc(slices.Clone(t.held), func(key object.Key) bool { return !selects(key) }), t.release)
	}
	if step.Action == scenario.Inject {
		return t.inject(ctx, step.Object)
	}
	keys, err := t.writer.Await(ctx, step.Object, source)
	switch {
	case err != nil:
		return err
	case step.Action == scenario.KeepLabeling:
		return each(ctx, keys, t.keepLabeling)
	case step.Action == scenario.Autoscale:
		return each(ctx, keys, t.autoscale)
	case step.Action == scenario.RolloutRestart:
		return each(ctx, keys, func(ctx context.Context, key object.Key) error { return t.restartRollout(ctx, key, source) })
	}
	t.held = append(t.held, keys...)
	return each(ctx, keys, func(ctx context.Context, key object.Key) error {
		return t.setFinalizers(ctx, key, func(others []string) []string { return append(others, scenario.ToolsName) })
	})
}

// releaseAll removes the finalizers that no step has, and scales back what it has scaled.
func (t *otherTool) releaseAll(ctx context.Context) error {
	t.checkRestarts()
	if len(t.held)+len(t.scaled) == 0 {
		return nil
	}
	if err := each(ctx, t.scaled, t.scaleBack); err != nil {
		return err
	}
	t.scaled = nil
	if err := each(ctx, slices.Clone(t.held), t.release); err != nil {
		return err
	}
	return t.wait.settle(ctx)
}

func (t *otherTool) release(ctx context.Context, key object.Key) error {
	t.held = slices.DeleteFunc(t.held, func(held object.Key) bool { return held == key })
	if obj := t.find(key); obj == nil || !slices.Contains(obj.GetFinalizers(), scenario.ToolsName) {
		t.seen.Undone = append(t.seen.Undone, judge.Undone{Object: key, What: judge.FinalizerMark})
		return nil
	}
	return t.setFinalizers(ctx, key, func(all []string) []string {
		return slices.DeleteFunc(all, func(name string) bool { return name == scenario.ToolsName })
	})
}

// setFinalizers replaces the list, and so must start again if the controller has written meanwhile.
func (t *otherTool) setFinalizers(ctx context.Context, key object.Key, edit func([]string) []string) error {
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		obj, err := t.cluster.Writer.Fetch(ctx, key)
		if err != nil {
			return err
		}
		return t.patch(ctx, key, map[string]any{"resourceVersion": obj.GetResourceVersion(), "finalizers": edit(obj.GetFinalizers())})
	})
	if err != nil {
		return stepError{err}
	}
	return nil
}

// keepLabeling puts a label and an annotation back whenever they have gone, and in the end takes them off itself.
func (t *otherTool) keepLabeling(ctx context.Context, key object.Key) error {
	set := func(value any) error {
		mark := map[string]any{scenario.ToolsName: value}
		if err := t.patch(ctx, key, map[string]any{"labels": mark, "annotations": mark}); err != nil && !apierrors.IsNotFound(err) {
			return stepError{err}
		}
		return t.wait.settle(ctx)
	}
	var lost judge.Mark
	for range labelings {
		if err := set("true"); err != nil {
			return err
		}
		switch obj := t.find(key); {
		case obj != nil && obj.GetAnnotations()[scenario.ToolsName] == "":
			lost = judge.AnnotationMark
		case obj != nil && obj.GetLabels()[scenario.ToolsName] == "":
			lost = judge.LabelMark
		default:
			return set(nil)
		}
	}
	t.seen.Undone = append(t.seen.Undone, judge.Undone{Object: key, What: lost})
	return set(nil)
}

func (t *otherTool) patch(ctx context.Context, key object.Key, metadata map[string]any) error {
	return t.merge(ctx, key, map[string]any{"metadata": metadata})
}

func (t *otherTool) merge(ctx context.Context, key object.Key, patch map[string]any) error {
	t.stirTaps()
	if err := t.cluster.Writer.Merge(ctx, key, patch); err != nil {
		return err
	}
	return t.cluster.Mirror.Sync(ctx)
}
