package run

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// isGroundwork reports whether a subject may need the object in order to start.
func isGroundwork(obj scenario.Object) bool {
	key := object.KeyOf(obj.Unstructured)
	return key.IsCore("Namespace") || key.IsCore("ServiceAccount") || key.Group == "rbac.authorization.k8s.io"
}

// splitGiven parts the groundwork with which the given objects begin from the rest.
func (r *run) splitGiven() (groundwork, rest scenario.Objects) {
	end := slices.IndexFunc(r.spec.Given, func(obj scenario.Object) bool { return !isGroundwork(obj) })
	if end < 0 {
		return r.spec.Given, nil
	}
	return r.spec.Given[:end], r.spec.Given[end:]
}

// claimGroundwork takes over what the last run on this server left for it, or has it removed.
func (r *run) claimGroundwork(ctx context.Context) (err error) {
	r.cluster.AllowUnknownFields(r.spec.AllowUnknownFields)
	groundwork, _ := r.splitGiven()
	r.inherited, err = r.cluster.ReuseGroundwork(ctx, contents(groundwork))
	return err
}

// layGroundwork leaves the same records whether it makes the objects or finds them made.
func (r *run) layGroundwork(ctx context.Context, groundwork scenario.Objects) error {
	if len(r.inherited) == 0 {
		if err := each(ctx, groundwork, r.apply); err != nil {
			return err
		}
		r.cluster.KeepGroundwork(contents(groundwork))
		return nil
	}
	for _, obj := range groundwork {
		r.history.learnInput("", obj.Object)
		r.seen.Inputs = append(r.seen.Inputs, judge.Input{At: r.now(), Object: r.keyOf(obj.Unstructured), Action: judge.Created})
	}
	for _, obj := range r.inherited {
		r.history.inherit(obj)
	}
	return nil
}

// placeGiven puts the given objects in the cluster. Where there are webhooks,
// the subject has to be up for a moment to admit them.
func (r *run) placeGiven(ctx context.Context) error {
	groundwork, rest := r.splitGiven()
	if err := r.layGroundwork(ctx, groundwork); err != nil {
		return err
	}
	needsSubject := HasWebhooks(r.spec)
	var admitted, undefined scenario.Objects
	for _, obj := range rest {
		if needsSubject && !isGroundwork(obj) {
			admitted = append(admitted, obj)
		} else if _, err := r.cluster.Resolve(object.KeyOf(obj.Unstructured).QualifiedKind()); err != nil && len(r.spec.Setup) > 0 {
			undefined = append(undefined, obj)
		} else if err := r.apply(ctx, obj); err != nil {
			return err
		}
	}
	if err := r.runSetup(ctx); err != nil {
		return err
	}
	if err := each(ctx, undefined, r.apply); err != nil {
		return err
	}
	for _, configuration := range r.spec.Webhooks {
		if err := r.cluster.Apply(ctx, r.redirected(configuration.Unstructured)); err != nil {
			return blameInput(configuration.Source, "cannot install the webhooks", err)
		}
	}
	if len(admitted) == 0 {
		return nil
	}
	r.recorder.Record(trace.Event{Type: trace.Lifecycle, Text: "the subject's webhooks admit the given objects"})
	if err := r.startAndSettle(ctx); err != nil {
		return err
	}
	if err := each(ctx, admitted, r.apply); err != nil {
		return err
	}
	if err := r.settle(ctx); err != nil {
		return err
	}
	return r.stop(ctx, false)
}

func (r *run) runSetup(ctx context.Context) error {
	if len(r.spec.Setup) == 0 {
		return nil
	}
	for _, command := range r.spec.Setup {
		if err := r.mustRun(ctx, command, command.Source); err != nil {
			return err
		}
	}
	return r.recheckKinds()
}

func contents(objects scenario.Objects) []*unstructured.Unstructured {
	all := make([]*unstructured.Unstructured, len(objects))
	for i, obj := range objects {
		all[i] = obj.Unstructured
	}
	return all
}
