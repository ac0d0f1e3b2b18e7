package run

import (
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/internal/subject/external"
	"github.com/reconverge/reconverge/internal/tap"
)

// installer puts in place all that a run begins with, and takes it down again.
type installer struct {
	*world
	controller *controller
	pods       *podRunner
	wait       *waiter
	kinds      *kindCheck
	commands   *commands
	writer     *writer
	disturber  *disturber

	setting subject.Setting
	// placement is empty if there is no install.
	placement install.Placement
	// inherited are the given objects that an earlier run has placed.
	inherited []*unstructured.Unstructured
	// webhookPorts has, by their names, those of the further controllers that serve any.
	webhookPorts map[string]int
	closers      []func()
}

func (i *installer) setUp(ctx context.Context) error {
	i.setting = subject.Setting{
		Cluster: i.cluster, Faults: i.faults, Recorder: i.recorder, Options: i.spec.Subject, Schedule: i.spec.Schedule,
		Actors: []subject.Actor{i.collectGarbage, i.pods.work}, IsPrevious: i.isPrevious(), Time: i.time, ShortAdvance: i.shortAdvance(),
	}
	if !i.seen.Untapped {
		if err := inOrder(ctx, i.readInstall, i.openTap, i.startExternals, i.openWebhookGates); err != nil {
			return err
		}
	}
	return inOrder(ctx, i.prepareSubject, i.claimPrerequisites, i.installCRDs, i.disturber.checkExperiments, i.kinds.checkKinds,
		i.installSubject, i.placeGiven, i.wait.startAndSettle)
}

func (i *installer) close() {
	i.pods.close()
	for _, release := range slices.Backward(i.closers) {
		release()
	}
}

func (i *installer) openTap(context.Context) (err error) {
	options := tap.Options{
		Upstream: i.cluster.Config(), Recorder: i.recorder, Faults: i.faults,
		KindOf: i.cluster.Kinds.KindOf, Wrote: i.cluster.Mirror.Wrote, Created: i.cluster.Mirror.Created,
		Kill:        func(replica string) { i.controller.subject.Kill(replica) },
		Impersonate: userOf(i.spec.Subject.ServiceAccount, i.setting.Pod),
	}
	if i.tap, err = i.time.NewTap(options); err != nil {
		return err
	}
	i.setting.Tap = i.tap
	i.closers = append(i.closers, i.tap.Close)
	return nil
}

func (i *installer) startExternals(ctx context.Context) error {
	i.externals, i.setting.Externals = map[string]*external.System{}, map[string]string{}
	for _, spec := range i.spec.Externals {
		system, err := external.Start(ctx, spec, i.time)
		if err != nil {
			return err
		}
		i.closers = append(i.closers, system.Stop)
		i.externals[spec.Name] = system
		if i.setting.Externals[spec.Name], err = i.tap.External(spec.Name, system.URL()); err != nil {
			return err
		}
		i.setting.Hosts = append(i.setting.Hosts, system.Hosts(i.setting.Externals[spec.Name], i.tap.Active)...)
	}
	return nil
}

func (i *installer) prepareSubject(context.Context) error {
	s, err := i.Launcher.New(i.setting)
	if err != nil {
		return err
	}
	if i.controller.subject, i.closers = s, append(i.closers, s.Close); i.time == nil {
		i.clock = s.Elapsed
	}
	if deployment, ok := s.(subject.Deployed); ok {
		i.controller.deployment, i.spec = deployment, deployment.Adapt(i.spec)
	}
	return nil
}

func (i *installer) installSubject(ctx context.Context) error {
	if i.controller.deployment == nil {
		return nil
	}
	manifests := i.controller.deployment.Manifests()
	for _, obj := range manifests {
		i.history.learnInput("", obj.Object)
	}
	err := i.controller.deployment.Install(ctx)
	if _, located := errors.AsType[*scenario.Error](err); err == nil || located || errors.Is(err, subject.ErrNotReady) {
		return i.controller.account(err)
	}
	named := slices.DeleteFunc(slices.Clone(manifests), func(obj scenario.Object) bool {
		return !strings.Contains(err.Error(), i.KeyOf(obj).String()+":")
	})
	return blameInput(sourceNamedIn(err, named), "cannot deploy the controller", err)
}

func (i *installer) installCRDs(ctx context.Context) error {
	var crds []*unstructured.Unstructured
	for _, crd := range i.firstCRDs() {
		crds = append(crds, i.redirect(crd.Unstructured))
	}
	if err := i.cluster.Writer.SetCRDs(ctx, crds); err != nil {
		return blameInput(sourceNamedIn(err, i.firstCRDs()), "cannot install a CRD", err)
	}
	i.closers = append(i.closers, i.cluster.Mirror.Subscribe(func(change object.Change) {
		if i.tap != nil {
			i.tap.Changed(change)
		}
		i.time.Changed(change)
		i.history.add(change)
	}))
	return nil
}

func sourceNamedIn(err error, objects scenario.Objects) scenario.Source {
	for _, obj := range objects {
		if strings.Contains(err.Error(), obj.GetName()) {
			return obj.Source
		}
	}
	return scenario.Source{}
}
