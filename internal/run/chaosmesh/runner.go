// Package chaosmesh has Chaos Mesh carry out experiments. It alone imports
// Chaos Mesh's types, and only programs import it.
package chaosmesh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chaos-mesh/chaos-mesh/api/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/run"
)

const (
	poll = 250 * time.Millisecond
	// selectionGrace lets Chaos Mesh make the few more attempts that its own first writes cause. It makes none later.
	selectionGrace = 3 * time.Second
)

// Runner is an [run.Experimenter]. The zero value works.
type Runner struct {
	// Patience is how long Chaos Mesh may take to admit, to inject, and to recover. It gets half as long to let go. Default: 1m.
	Patience time.Duration
}

// Check implements [run.Experimenter].
func (Runner) Check(ctx context.Context, trial run.Trial) error {
	c, e, err := prepare(ctx, trial)
	if err != nil {
		return err
	}
	_, err = c.RESTMapper().RESTMapping(e.GroupVersionKind().GroupKind(), e.GroupVersionKind().Version)
	return explainRefusal(trial, e, err)
}

// Run implements [run.Experimenter].
func (r Runner) Run(ctx context.Context, trial run.Trial) (targets string, err error) {
	c, e, err := prepare(ctx, trial)
	if err != nil {
		return "", err
	}
	a := attempt{Trial: trial, experiment: e, client: c, patience: cmp.Or(r.Patience, time.Minute)}
	var running map[string]string
	if e.killsContainers() {
		if running, err = a.containers(ctx); err != nil {
			return "", err
		}
	}
	if err := a.create(ctx); err != nil {
		return "", explainRefusal(trial, e, err)
	}
	defer func() { err = errors.Join(err, a.remove(context.WithoutCancel(ctx))) }()
	s, err := a.awaitInjection(ctx)
	switch {
	case err != nil:
		return "", err
	case e.killsContainers():
		err = a.awaitEnds(ctx, s.Experiment.Records, running)
	case e.duration != 0:
		err = a.awaitRecovery(ctx)
	}
	return s.targets(), err
}

func prepare(ctx context.Context, trial run.Trial) (client.Client, experiment, error) {
	c, err := client.New(trial.Config, client.Options{})
	if err != nil {
		return nil, experiment{}, err
	}
	var apiServer []string
	if trial.Type == chaos.Partition || trial.Type == chaos.NetworkDelay {
		if apiServer, err = apiServerAddresses(ctx, c); err != nil {
			return nil, experiment{}, err
		}
	}
	e, err := build(trial, apiServer)
	if err != nil {
		return nil, e, trial.Source.Errorf("the experiment is malformed: %w", err)
	}
	return c, e, nil
}

func explainRefusal(trial run.Trial, e experiment, err error) error {
	switch {
	case err == nil:
		return nil
	case meta.IsNoMatchError(err):
		return trial.Source.Errorf("the cluster does not serve %s of %s; install Chaos Mesh in a cluster, "+
			"as docs/kind.md shows, and name that cluster", e.GetKind(), e.GetAPIVersion())
	case apierrors.IsAlreadyExists(err):
		return trial.Source.Errorf("%s is in the cluster already, and is left alone; delete it, or give the experiment another name", e)
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err), apierrors.IsForbidden(err), apierrors.IsNotFound(err):
		return trial.Source.Errorf("the cluster refuses the %s: %w", e.GetKind(), err)
	}
	return fmt.Errorf("cannot create the %s: %w", e.GetKind(), err)
}

func (e experiment) String() string { return e.GetKind() + " " + e.GetNamespace() + "/" + e.GetName() }

// attempt is an experiment that is in the cluster.
type attempt struct {
	run.Trial
	experiment experiment
	client     client.Client
	patience   time.Duration
}

// create waits for Chaos Mesh's webhook, which listens only some time after an installation or a restart of its node.
func (a attempt) create(ctx context.Context) error {
	for deadline := time.Now().Add(a.patience); ; {
		// An interrupted request could leave an experiment whose name is never learnt.
		creating, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		err := a.client.Create(creating, a.experiment.Unstructured, client.FieldValidation("Strict"))
		cancel()
		if !apierrors.IsInternalError(err) || !strings.Contains(err.Error(), "failed calling webhook") || time.Now().After(deadline) {
			return err
		}
		if err := a.Wait(ctx, poll); err != nil {
			return err
		}
	}
}

func (a attempt) awaitInjection(ctx context.Context) (status, error) {
	began := time.Now()
	s, err := a.await(ctx, a.patience, func(s status) bool {
		return s.injected() || s.missed() || s.selectedNothing() && time.Since(began) > selectionGrace
	})
	if err != nil {
		return s, err
	}
	if !s.injected() {
		return s, fmt.Errorf("%s was never injected: %s", a.experiment, s.obstacle(v1alpha1.Injected))
	}
	a.Note(fmt.Sprintf("Chaos Mesh injected %s into %s", a.experiment, s.targets()))
	return s, nil
}

func (a attempt) awaitRecovery(ctx context.Context) error {
	s, err := a.await(ctx, a.experiment.duration+a.patience, status.recovered)
	if err != nil {
		return err
	}
	if !s.recovered() {
		return fmt.Errorf("%s did not end: %s", a.experiment, s.obstacle(v1alpha1.NotInjected))
	}
	a.Note("Chaos Mesh recovered " + s.targets())
	return nil
}

// await returns the first status that is enough, or the one at the limit. It
// outlasts failed reads, since an experiment may disturb the API server itself.
func (a attempt) await(ctx context.Context, limit time.Duration, enough func(status) bool) (status, error) {
	for deadline := time.Now().Add(limit); ; {
		reading, cancel := context.WithTimeout(ctx, time.Minute)
		s, err := readStatus(reading, a.client, a.experiment.Unstructured)
		cancel()
		switch overdue := time.Now().After(deadline); {
		case ctx.Err() != nil:
			return s, ctx.Err()
		case err == nil && (enough(s) || overdue):
			return s, nil
		case apierrors.IsNotFound(err) || overdue:
			return s, fmt.Errorf("cannot follow %s: %w", a.experiment, err)
		}
		if err := a.Wait(ctx, poll); err != nil {
			return s, err
		}
	}
}
