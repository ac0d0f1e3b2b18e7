package run

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/reconverge/reconverge/internal/model/scenario"
)

// Experimenter carries out Chaos Mesh experiments. A [*scenario.Error] from it blames the scenario.
type Experimenter interface {
	// Check refuses an experiment that could not be carried out, and changes nothing.
	Check(ctx context.Context, trial Trial) error
	// Run returns once the experiment has been injected, has ended and is removed, and
	// says what it struck. It removes it also when it fails or ctx ends.
	Run(ctx context.Context, trial Trial) (targets string, err error)
}

// Target is what an experiment needs of a controller that runs in pods.
type Target interface {
	Pods() (namespace string, selector *metav1.LabelSelector)
	// Container names the one that runs the program.
	Container() string
	// Outlast calls fault, and then waits until the other pods of the controller's manifests are back.
	Outlast(ctx context.Context, fault func() error) error
}

// Trial is an experiment and its surroundings.
type Trial struct {
	scenario.Experiment
	Source scenario.Source
	Config *rest.Config
	// Namespace and Selector select the controller's pods. Selector is nil for a controller with none.
	Namespace string
	Selector  *metav1.LabelSelector
	// Container is the controller's own, among its sidecars.
	Container string
	// Note records progress in the run's trace.
	Note func(text string)
	// Wait lets time pass while the run watches the controller.
	Wait func(ctx context.Context, span time.Duration) error
}

// checkExperiments refuses, before the controller starts, the experiments that this cluster cannot carry out.
func (d *disturber) checkExperiments(ctx context.Context) error {
	return each(ctx, d.spec.Steps, func(ctx context.Context, step scenario.Step) error {
		if step.Experiment == nil {
			return nil
		}
		if d.Experiments == nil {
			return step.Source.Errorf("this campaign has nothing to carry out a Chaos Mesh experiment")
		}
		return d.Experiments.Check(ctx, d.trial(*step.Experiment, step.Source))
	})
}

func (d *disturber) Experiment(ctx context.Context, experiment scenario.Experiment, source scenario.Source) error {
	defer d.controller.excuse()()
	strike := func() error {
		targets, err := d.Experiments.Run(ctx, d.trial(experiment, source))
		if err == nil {
			d.seen.Fired = append(d.seen.Fired, fmt.Sprintf("%s on %s at step %d", experiment, targets, d.step))
		}
		return err
	}
	if target, inPods := d.controller.deployment.(Target); inPods {
		return target.Outlast(ctx, strike)
	}
	return strike()
}

func (d *disturber) trial(experiment scenario.Experiment, source scenario.Source) Trial {
	trial := Trial{
		Experiment: experiment, Source: source, Config: d.cluster.Config(), Note: d.note,
		Wait: func(ctx context.Context, span time.Duration) error {
			// Back-offs grow under an experiment as they do under any other fault. That time is not the harness's own slowness.
			d.waitedInFault += span
			d.spentOnSteps -= span
			return d.wait.sleep(ctx, span, never)
		},
	}
	if target, inPods := d.controller.deployment.(Target); inPods {
		trial.Namespace, trial.Selector = target.Pods()
		trial.Container = target.Container()
	}
	return trial
}
