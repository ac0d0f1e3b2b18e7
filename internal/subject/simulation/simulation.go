// Package simulation runs a controller-runtime manager inside this process as
// the controller, against a real API server, in virtual time or in real time.
package simulation

import (
	"errors"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/subject"
)

// Launcher makes managers. It implements [subject.Launcher].
type Launcher struct {
	// Setup adds the controllers to a manager, at every start.
	Setup  func(manager.Manager) error
	Scheme *runtime.Scheme
	// Configure, if set, adjusts the options of each manager.
	Configure func(*manager.Options)
	RealTime  bool

	unfit atomic.Pointer[error]
}

// Traits implements [subject.Launcher].
func (l *Launcher) Traits() subject.Traits {
	traits := subject.Traits{Description: "a manager in a Go test, in virtual time", Prompt: subject.Command{}.Traits().Prompt, Simulated: !l.RealTime}
	if l.RealTime {
		traits.Description = "a manager in a Go test, in real time"
	}
	return traits
}

// NeedsRealTime reports whether a spec makes the controller use sockets, or has it work beside other programs.
func NeedsRealTime(spec scenario.Spec) bool {
	return spec.HasWebhooks() || len(spec.Externals)+len(spec.Controllers) > 0 || spec.Workloads == scenario.WorkloadsReal
}

// Supports implements [subject.Launcher].
func (l *Launcher) Supports(spec scenario.Spec) error {
	const noElection = "a manager in a Go test runs without leader election, so it cannot have replicas or fail over; run this scenario from the command line"
	switch {
	case l.Unfit() != nil:
		return l.Unfit()
	case spec.Subject.Replicas > 1:
		return errors.New(noElection)
	case !l.RealTime && NeedsRealTime(spec):
		return errors.New("webhooks and external systems use sockets, which need real time, and so do real workloads and further controllers")
	case l.RealTime && spec.Schedule != 0:
		return errors.New("a schedule cannot be imposed in real time")
	}
	for _, step := range spec.Steps {
		switch {
		case step.Failover != nil:
			return errors.New(noElection)
		case step.Pause != nil && l.RealTime:
			return errors.New("a manager in a Go test cannot be paused in real time; run this scenario in virtual time or from the command line")
		}
	}
	return nil
}

// New implements [subject.Launcher].
func (l *Launcher) New(setting subject.Setting) (subject.Subject, error) {
	claimGlobalLogger()
	if l.RealTime {
		return newRealTime(l, setting)
	}
	return newVirtual(l, setting), nil
}

// Unfit returns the reason why a controller could not live in virtual time, if one could not.
func (l *Launcher) Unfit() error {
	if err := l.unfit.Load(); err != nil {
		return *err
	}
	return nil
}

// declareUnfit returns a [*scenario.Error], which ends the campaign.
func (l *Launcher) declareUnfit(reason, stack string) error {
	err := scenario.Source{}.Errorf("the controller cannot live in virtual time: %s. Set RealTime to run it on the real clock.\n%s", reason, stack)
	l.unfit.CompareAndSwap(nil, &err)
	return l.Unfit()
}
