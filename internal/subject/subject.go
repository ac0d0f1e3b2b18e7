// Package subject starts and stops the controller under test, and tells when it is idle.
package subject

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/model/webhook"
	"github.com/reconverge/reconverge/internal/tap"
	"github.com/reconverge/reconverge/internal/tap/inject"
)

// Launcher makes a fresh controller for each run.
type Launcher interface {
	// Traits describes the controllers that it makes.
	Traits() Traits
	// Supports returns an error that names what in a flat spec cannot be done to its controllers.
	Supports(scenario.Spec) error
	// New prepares a controller, and does not start it.
	New(Setting) (Subject, error)
}

// Traits is what the rest of the harness must know of a kind of controller.
type Traits struct {
	// Description names the controller in reports. For a process it can be pasted into a shell.
	Description string
	// Prompt is the time in which a controller that needs no timer of its own has converged.
	Prompt time.Duration
	// Local says that its processes are started here, and so can be given a virtual clock.
	Local bool
	// Simulated says that it has a virtual clock of its own, on which every timer fires.
	Simulated bool
	// WebhookPort is the port on which every copy serves webhooks, or 0 if each can be given its own.
	WebhookPort int
	// Untapped says that the controller talks to the API server directly. It is then a [Deployed], and its Setting has no Tap.
	Untapped bool
	// HasPrevious says that a controller can begin as its previous version. It is then an [Upgradable].
	HasPrevious bool
}

// Setting is the world of one run.
type Setting struct {
	Cluster  *cluster.Cluster
	Tap      *tap.Tap
	Faults   *inject.Set
	Recorder *trace.Recorder
	Options  scenario.Subject
	// Time keeps the virtual clock of processes. Default: they are on the real one.
	Time *Timekeeper
	// ShortAdvance is how far a virtual clock has to go with nothing new for the controller to be idle.
	ShortAdvance time.Duration
	// Actors are all that write to the cluster by themselves, the controller aside.
	Actors []Actor
	// Schedule seeds the order of watch events, where a controller lets it be chosen.
	Schedule int64
	// Externals gives the URL of each external system.
	Externals map[string]string
	// WebhookPort is where the controller is to serve webhooks, or 0 if the scenario has none.
	WebhookPort int
	WebhookKeys webhook.KeyPair
	// MayOnlyServe says that a program which serves its webhooks need not talk to the API server.
	MayOnlyServe bool
	// IsPrevious says to begin with the previous version.
	IsPrevious bool
	// Pod gives a process its arguments, variables and volumes. Default: it has none.
	Pod *install.Pod
	// Sandbox is the one that a process gets. Default: none.
	Sandbox scenario.Sandbox
	// Hosts answer the connections out of a sandbox. The first that matches counts.
	Hosts []Host
	// Unanswered, if set, is told the host and port of each such connection that is refused.
	Unanswered func(target string)

	stopwatch *stopwatch
}

// Subject is the controller of one run. Only Kill and Elapsed may be called concurrently.
type Subject interface {
	// Start starts every replica that is not running.
	Start(ctx context.Context) error
	// Stop stops every replica. The error is an [*Exit] if one panicked on the way.
	Stop(ctx context.Context, kill bool) error
	// Kill kills a replica on behalf of a fault. It is started again before it counts as idle.
	Kill(replica string)
	Pause() error
	Resume() error
	// Failover kills the leader, and returns once another replica leads.
	Failover(ctx context.Context) error
	// Settle returns once the controller is idle, or after limit. The error is an
	// [*Exit] if a replica ended by itself.
	Settle(ctx context.Context, limit time.Duration) (idle bool, err error)
	// Sleep lets time pass: for limit, or until wake returns true. Its errors are those of Settle.
	Sleep(ctx context.Context, limit time.Duration, wake func() bool) error
	// Elapsed reads the controller's clock.
	Elapsed() time.Duration
	// Close stops the controller and removes all that it left.
	Close()
}

// Upgradable is a controller that can begin as its previous version.
type Upgradable interface {
	// Upgrade makes every later start that of the version under test.
	Upgrade()
}

// Local is a controller whose processes are on this machine.
type Local interface {
	// Processes returns the ID of each replica that runs.
	Processes() []int
}

// Deployed is a controller that runs in the cluster's pods.
type Deployed interface {
	Subject
	// Adapt returns spec with the CRDs and webhooks of the controller's manifests, and without the given objects that those bring.
	Adapt(spec scenario.Spec) scenario.Spec
	// Manifests returns the rest of them.
	Manifests() scenario.Objects
	// Install puts those in the cluster, and does not start the controller.
	Install(ctx context.Context) error
	// Pods selects the controller's pods.
	Pods() (namespace string, selector *metav1.LabelSelector)
	// Restart deletes the pods, or kills their containers, and leaves it to the cluster to replace them.
	Restart(ctx context.Context, kill bool) error
	// Rollout has the pods replaced by the Deployment's own strategy.
	Rollout(ctx context.Context) error
	// RestartNodes restarts the cluster's machines. The caller excuses it.
	RestartNodes(ctx context.Context) error
	// Excuse announces a fault from outside. From now until it is first idle after end, only a panic is an [*Exit].
	Excuse() (end func())
}

// ErrNotReady says that a deployed controller's pods do not come up, or not again after a fault. It is wrapped with the reason.
var ErrNotReady = errors.New("is held up")

// ErrSilent says that the controller runs but does not talk to the API server.
var ErrSilent = errors.New("the controller made no request to the API server")

// ErrNoWebhookServer says that the scenario has webhooks, but the controller does not listen for them.
var ErrNoWebhookServer = errors.New("the controller serves no webhooks on port")

// Exit is the end of a replica that the harness did not ask for.
type Exit struct {
	// State is how it ended, such as "exit status 1".
	State string
	// Output is what it printed last.
	Output string
	// Panic is the message of its panic or uncaught exception, if it had one.
	Panic string
	// Site is the function of its own code that panicked, if the stack shows one.
	Site string
	// Stopping says that it panicked after it was asked to stop.
	Stopping bool
	// Led says that it had been elected, where no tap shows its requests.
	Led bool
	// TurnedAway says why it got no request through, if it tried.
	TurnedAway string
}

func (e *Exit) Error() string {
	ended := fmt.Sprintf("the controller ended (%s)", e.State)
	if e.TurnedAway != "" {
		ended += " after " + e.TurnedAway
	}
	if strings.TrimSpace(e.Output) == "" {
		return ended + " and printed nothing"
	}
	return ended + ". Its last output:\n" + e.Output
}

// PortInUse reports whether the replica ended because another process held its port.
func (e *Exit) PortInUse() bool {
	return strings.Contains(strings.ToLower(e.Output), "address already in use")
}
