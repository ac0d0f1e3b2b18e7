package run

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/reconverge/reconverge/harness/scenario"
)

// Experimenter carries out Chaos Mesh experiments. A [*scenario.Error] from it blames the scenario.
type Experimenter interface {
	// Check refuses an experiment that could not be carried out, and changes nothing.
	Check(ctx context.Context, trial Trial) error
	// Run returns once the experiment has been injected, has ended and is removed, and
	// says what it struck. It removes it also when it fails or ctx ends.
	Run(ctx context.Context, trial Trial) (targets string, err error)
}

// Trial is an experiment and its surroundings.
type Trial struct {
	scenario.Experiment
	Source scenario.Source
	Config *rest.Config
	// Namespace and Selector select the subject's pods. Selector is nil for a subject with none.
	Namespace string
	Selector  *metav1.LabelSelector
	// Note records progress in the run's trace.
	Note func(text string)
	// Wait lets time pass while the run watches the subject.
	Wait func(ctx context.Context, span time.Duration) error
}

// checkExperiments refuses, before the subject starts, the experiments that this cluster cannot carry out.
func (r *run) checkExperiments(ctx context.Context) error {
	return each(ctx, r.spec.Steps, func(ctx context.Context, step scenario.Step) error {
		if step.Experiment == nil {
			return nil
		}
		if r.Experiments == nil {
			return step.Source.Errorf("this campaign has nothing to carry out a Chaos Mesh experiment")
		}
		return r.Experiments.Check(ctx, r.trial(step))
	})
}

func (r *run) experiment(ctx context.Context, step scenario.Step) error {
	defer r.excuse()()
	targets, err := r.Experiments.Run(ctx, r.trial(step))
	if err == nil {
		r.seen.Fired = append(r.seen.Fired, fmt.Sprintf("%s on %s at step %d", step.Experiment, targets, r.step))
	}
	return err
}

func (r *run) trial(step scenario.Step) Trial {
	namespace, selector, _ := r.subjectPods()
	return Trial{
		Experiment: *step.Experiment, Source: step.Source, Config: r.cluster.Config(), Namespace: namespace, Selector: selector,
		Note: r.note, Wait: func(ctx context.Context, span time.Duration) error { return r.idle(ctx, span, never) },
	}
}
