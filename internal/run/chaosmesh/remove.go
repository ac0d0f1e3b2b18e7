package chaosmesh

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// remove deletes the experiment, and waits for Chaos Mesh's finalizer, which recovers the targets first.
func (a attempt) remove(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, a.patience/2+time.Minute)
	defer cancel()
	obj := a.experiment.DeepCopy()
	// A conflict means that the name now belongs to another's experiment.
	gone := func(ctx context.Context) (bool, error) {
		err := a.client.Delete(ctx, obj, client.Preconditions{UID: ptr.To(a.experiment.GetUID())})
		return apierrors.IsNotFound(err) || apierrors.IsConflict(err), nil
	}
	if wait.PollUntilContextTimeout(ctx, poll, a.patience/2, true, gone) == nil {
		return nil
	}
	if a.Type == "" {
		// Its targets may outlive the run, and without the object Chaos Mesh would never recover them.
		return fmt.Errorf("%s is left in the cluster until Chaos Mesh has recovered its targets", a.experiment)
	}
	err := a.client.Patch(ctx, obj, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`)))
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("cannot remove %s: %w", a.experiment, err)
	}
	return fmt.Errorf("%s was removed by force, since Chaos Mesh did not let go of it; its pods end with the run", a.experiment)
}
