package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/webhook"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/internal/subject/external"
	"github.com/reconverge/reconverge/internal/tap"
)

type redirector func(*unstructured.Unstructured) *unstructured.Unstructured

// HasWebhooks reports whether the API server will call the subject in a run of spec.
func HasWebhooks(spec scenario.Spec) bool {
	return slices.ContainsFunc(slices.Concat(spec.Webhooks, spec.CRDs), func(obj scenario.Object) bool {
		return webhook.Calls(obj.Unstructured)
	})
}

func (r *run) setUp(ctx context.Context) error {
	setting := subject.Setting{Cluster: r.cluster, Faults: r.faults, Recorder: r.recorder, Options: r.spec.Subject, Schedule: r.spec.Schedule}
	actions := []func(context.Context, *subject.Setting) error{r.openTap, r.startExternals, r.openWebhookGate, r.prepareSubject}
	if r.seen.Untapped {
		actions = actions[len(actions)-1:]
	}
	for _, action := range actions {
		if err := action(ctx, &setting); err != nil {
			return err
		}
	}
	for _, action := range []func(context.Context) error{r.claimGroundwork, r.installCRDs, r.checkExperiments, r.checkKinds, r.installSubject, r.placeGiven} {
		if err := action(ctx); err != nil {
			return err
		}
	}
	return r.startAndSettle(ctx)
}

func (r *run) openTap(_ context.Context, setting *subject.Setting) (err error) {
	options := tap.Options{
		Upstream: r.cluster.Config(), Recorder: r.recorder, Faults: r.faults,
		KindOf: r.cluster.KindOf, Wrote: r.cluster.Wrote, Created: r.cluster.Created,
		Kill: func(replica string) { r.subject.Kill(replica) },
	}
	if account := r.spec.Subject.ServiceAccount; account != "" {
		options.Impersonate = "system:serviceaccount:" + strings.Replace(account, "/", ":", 1)
	}
	if r.tap, err = tap.New(options); err != nil {
		return err
	}
	setting.Tap = r.tap
	r.closers = append(r.closers, r.tap.Close)
	return nil
}

func (r *run) startExternals(ctx context.Context, setting *subject.Setting) error {
	r.externals, setting.Externals = map[string]*external.System{}, map[string]string{}
	for _, spec := range r.spec.Externals {
		system, err := external.Start(ctx, spec)
		if err != nil {
			return err
		}
		r.closers = append(r.closers, system.Stop)
		r.externals[spec.Name] = system
		if setting.Externals[spec.Name], err = r.tap.External(spec.Name, system.URL()); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) openWebhookGate(_ context.Context, setting *subject.Setting) (err error) {
	if !HasWebhooks(r.spec) {
		return nil
	}
	if setting.WebhookKeys, err = webhook.Serving(); err != nil {
		return err
	}
	free, err := proc.FreePort()
	if err != nil {
		return err
	}
	setting.WebhookPort = cmp.Or(r.Launcher.Traits().WebhookPort, free)
	gate, err := r.tap.WebhookGate(fmt.Sprintf("127.0.0.1:%d", setting.WebhookPort))
	r.redirect = func(obj *unstructured.Unstructured) *unstructured.Unstructured {
		return webhook.Redirect(obj, gate, setting.WebhookKeys)
	}
	return err
}

func (r *run) prepareSubject(_ context.Context, setting *subject.Setting) (err error) {
	if r.subject, err = r.Launcher.New(*setting); err != nil {
		return err
	}
	r.closers = append(r.closers, r.subject.Close)
	if deployed, ok := r.subject.(subject.Deployed); ok {
		r.deployed, r.spec = deployed, deployed.Adapt(r.spec)
	}
	return nil
}

func (r *run) installSubject(ctx context.Context) error {
	if r.deployed == nil {
		return nil
	}
	manifests := r.deployed.Manifests()
	for _, obj := range manifests {
		r.history.learnInput("", obj.Object)
	}
	err := r.deployed.Install(ctx)
	if _, located := errors.AsType[*scenario.Error](err); err == nil || located || errors.Is(err, subject.ErrNotReady) {
		return r.account(err)
	}
	named := slices.DeleteFunc(slices.Clone(manifests), func(obj scenario.Object) bool {
		return !strings.Contains(err.Error(), r.keyOf(obj.Unstructured).String()+":")
	})
	return blameInput(sourceNamedIn(err, named), "cannot deploy the subject", err)
}

func (r *run) installCRDs(ctx context.Context) error {
	var crds []*unstructured.Unstructured
	for _, crd := range r.spec.CRDs {
		crds = append(crds, r.redirected(crd.Unstructured))
	}
	if err := r.cluster.SetCRDs(ctx, crds); err != nil {
		return blameInput(sourceNamedIn(err, r.spec.CRDs), "cannot install a CRD", err)
	}
	r.closers = append(r.closers, r.cluster.Subscribe(func(change object.Change) {
		if r.tap != nil {
			r.tap.Changed(change)
		}
		r.history.add(change)
	}))
	return nil
}

func (r *run) redirected(obj *unstructured.Unstructured) *unstructured.Unstructured {
	if r.redirect == nil {
		return obj
	}
	return r.redirect(obj)
}

func sourceNamedIn(err error, objects scenario.Objects) scenario.Source {
	for _, obj := range objects {
		if strings.Contains(err.Error(), obj.GetName()) {
			return obj.Source
		}
	}
	return scenario.Source{}
}
