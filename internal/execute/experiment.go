package execute

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/reconverge/reconverge/harness/scenario"
)

// Experimenter carries out Chaos Mesh experiments.
type Experimenter interface {
	// Check refuses an experiment that could not be carried out, and changes nothing.
	Check(ctx context.Context, trial Trial) error
	// Run returns once the experiment has been injected, has ended and is removed. It
	// removes it also when it fails or ctx ends. A [*scenario.Error] blames the scenario.
	Run(ctx context.Context, trial Trial) error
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
}

func (r *run) experiment(context.Context, scenario.Step) error { return errors.ErrUnsupported }
