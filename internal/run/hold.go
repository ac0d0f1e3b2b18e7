package run

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/subject"
)

// ErrHeld ends a run that was held: a person may have changed anything in it.
var ErrHeld = errors.New("the run was held")

// Scene is a run that stands still, with its cluster and its controller alive.
type Scene struct {
	// Kubeconfig is the path of an administrator's.
	Kubeconfig string
	// Processes are the controller's on this machine.
	Processes []int
	// Kinds are those of the objects that the run has changed.
	Kinds []schema.GroupKind
}

// Viewer shows a scene to a person. The channel is closed when they have seen enough.
type Viewer func(Scene) <-chan struct{}

// holder lets a person take their time.
type holder struct {
	*world
	controller *controller
	wait       *waiter
	follower   *follower
	// dir has the kubeconfig, once one has been asked for.
	dir string
}

// offer holds the run, if that is wanted. seen is nil while the run is under way.
func (h *holder) offer(ctx context.Context, seen *judge.Observation) error {
	if h.Hold == nil {
		return nil
	}
	if view := h.Hold(seen); view != nil {
		return cmp.Or(h.standBy(ctx, view), ErrHeld)
	}
	return nil
}

// ask waits until the person who paces the run lets it go on.
func (h *holder) ask(ctx context.Context, next string) error {
	if h.Ask == nil {
		return nil
	}
	if err := h.standBy(ctx, h.Ask(next)); err != nil {
		return err
	}
	return h.wait.settle(ctx)
}

// standBy keeps the rest of the cluster going, and no deadline. The controller may come to any end meanwhile.
func (h *holder) standBy(ctx context.Context, view Viewer) error {
	scene, err := h.scene()
	if err != nil {
		return err
	}
	h.follower.flush()
	defer h.time.Flow()()
	// The wait for a breakpoint to end must end with the hold.
	held, release := context.WithCancel(ctx)
	defer release()
	go func(enough <-chan struct{}) {
		select {
		case <-enough:
			release()
		case <-held.Done():
		}
	}(view(scene))
	for held.Err() == nil {
		// Nothing tells of what the person writes.
		h.cluster.Mirror.Wrote(object.Key{}, 0)
		if h.controller.subject.Sleep(held, nodePace, never) != nil {
			_ = proc.Sleep(held, nodePace)
		}
		if h.Ask == nil {
			_, _ = h.wait.advance(held)
		}
	}
	return context.Cause(ctx)
}

func (h *holder) scene() (scene Scene, err error) {
	if h.dir == "" {
		if h.dir, err = proc.TempDir("hold"); err != nil {
			return scene, err
		}
	}
	scene.Kubeconfig = filepath.Join(h.dir, "kubeconfig")
	if local, ok := h.controller.subject.(subject.Local); ok {
		scene.Processes = local.Processes()
	}
	for _, change := range h.history.changes() {
		if key := change.Key(); !h.isSetUp(key) && !slices.Contains(scene.Kinds, key.GroupKind()) {
			scene.Kinds = append(scene.Kinds, key.GroupKind())
		}
	}
	return scene, clientcmd.WriteToFile(h.adminKubeconfig(), scene.Kubeconfig)
}

// isSetUp reports whether an object is only there for the controller to run.
func (h *holder) isSetUp(key object.Key) bool {
	isSame := func(obj scenario.Object) bool { return h.KeyOf(obj) == key }
	return key.IsCRD() || key.IsCore("Namespace") || key.IsCore("ServiceAccount") || key.Group == rbacv1.GroupName ||
		slices.ContainsFunc(h.spec.Install, isSame) || slices.ContainsFunc(h.spec.Webhooks, isSame)
}

func (h *holder) close() { _ = os.RemoveAll(h.dir) } // What cannot go now goes with the temporary root.
