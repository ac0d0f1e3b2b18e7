package execute

import (
	"context"
	"errors"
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

func (r *run) experiment(context.Context, scenario.Step) error { return errors.ErrUnsupported }
