package run

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// isPrerequisite reports whether a controller may need the object in order to start.
func isPrerequisite(obj scenario.Object) bool {
	key := object.KeyOf(obj.Unstructured)
	return key.IsCore("Namespace") || key.IsCore("ServiceAccount") || key.Group == "rbac.authorization.k8s.io"
}

func contents(objects scenario.Objects) []*unstructured.Unstructured {
	all := make([]*unstructured.Unstructured, len(objects))
	for i, obj := range objects {
		all[i] = obj.Unstructured
	}
	return all
}

// splitGiven parts the prerequisites from the rest. They are the install's lasting objects, and those with which the given ones begin.
func (i *installer) splitGiven() (prerequisites, rest scenario.Objects) {
	given := slices.DeleteFunc(slices.Clone(i.spec.Given), i.isImplied)
	end := slices.IndexFunc(given, func(obj scenario.Object) bool { return !isPrerequisite(obj) })
	if end < 0 {
		end = len(given)
	}
	return slices.Concat(i.placement.Lasting, given[:end]), given[end:]
}

// claimPrerequisites takes over what the last run on this server left for it, or has it removed.
func (i *installer) claimPrerequisites(ctx context.Context) (err error) {
	i.cluster.Writer.AllowUnknownFields(i.spec.AllowUnknownFields)
	prerequisites, _ := i.splitGiven()
	i.inherited, err = i.cluster.Cleaner.ReusePrerequisites(ctx, contents(prerequisites))
	return err
}

// layPrerequisites leaves the same records whether it makes the objects or finds them made.
func (i *installer) layPrerequisites(ctx context.Context, prerequisites scenario.Objects) error {
	if len(i.inherited) == 0 {
		if err := each(ctx, prerequisites, i.writer.Apply); err != nil {
			return err
		}
		i.cluster.Cleaner.KeepPrerequisites(contents(prerequisites))
		return nil
	}
	for _, obj := range prerequisites {
		i.history.learnInput("", obj.Object)
		i.seen.Inputs = append(i.seen.Inputs, trace.Input{At: i.now(), Object: i.KeyOf(obj), Action: trace.Created})
	}
	for _, obj := range i.inherited {
		i.history.inherit(obj)
	}
	return nil
}

// placeGiven puts the given objects in the cluster. Where there are webhooks,
// the controller has to be up for a moment to admit them.
func (i *installer) placeGiven(ctx context.Context) error {
	prerequisites, rest := i.splitGiven()
	if err := i.layPrerequisites(ctx, prerequisites); err != nil {
		return err
	}
	if err := inOrder(ctx, i.placePreviousRoles, i.fillBoundRoles, i.placeScaffolding); err != nil {
		return err
	}
	if err := i.pods.start(ctx); err != nil {
		return err
	}
	needsSubject := i.spec.HasWebhooks()
	var admitted, undefined scenario.Objects
	for _, obj := range rest {
		if needsSubject && !isPrerequisite(obj) && !i.isSource(obj) {
			admitted = append(admitted, obj)
		} else if _, isKnown := i.cluster.Kinds.Find(object.KeyOf(obj.Unstructured).QualifiedKind()); !isKnown && len(i.spec.Setup) > 0 {
			undefined = append(undefined, obj)
		} else if err := i.writer.Apply(ctx, obj); err != nil {
			return err
		}
	}
	if err := i.runSetup(ctx); err != nil {
		return err
	}
	if err := each(ctx, undefined, i.writer.Apply); err != nil {
		return err
	}
	if err := each(ctx, i.spec.Webhooks, i.placeWebhooks); err != nil {
		return err
	}
	if len(admitted) == 0 {
		return nil
	}
	i.recorder.Record(trace.Event{Type: trace.Lifecycle, Text: "the controller's webhooks admit the given objects"})
	if len(i.webhookPorts) > 0 && !install.ServesWebhooks(i.spec) {
		if _, err := i.wait.others.start(ctx, false); err != nil {
			return err
		}
		return each(ctx, admitted, i.writer.Apply)
	}
	if err := i.wait.startAndSettle(ctx); err != nil {
		return err
	}
	if err := each(ctx, admitted, i.writer.Apply); err != nil {
		return err
	}
	if err := i.wait.settle(ctx); err != nil {
		return err
	}
	return i.controller.Stop(ctx, false)
}

// placeWebhooks makes an install's an input. Otherwise a controller that patches it would seem to have made it, and explore would delete it.
func (i *installer) placeWebhooks(ctx context.Context, configuration scenario.Object) error {
	if install.IsRegistered(configuration) {
		return nil
	}
	if len(i.spec.Install) > 0 {
		return i.writer.Apply(ctx, configuration)
	}
	if err := i.cluster.Writer.Apply(ctx, i.redirect(configuration.Unstructured)); err != nil {
		return blameInput(configuration.Source, "cannot install the webhooks", err)
	}
	return nil
}

func (i *installer) runSetup(ctx context.Context) error {
	if len(i.spec.Setup) == 0 {
		return nil
	}
	for _, command := range i.spec.Setup {
		if err := i.commands.mustRun(ctx, command, command.Source); err != nil {
			return err
		}
	}
	return i.kinds.recheckKinds()
}
