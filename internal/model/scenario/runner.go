package scenario

import (
	"context"
	"time"

	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/model/object"
)

// Runner is all that a step can act on. Package run provides it.
type Runner struct {
	Cluster    Cluster
	Controller Controller
	Upgrader   Upgrader
	Others     Others
	Tool       Tool
	Faults     Faults
	Pods       Pods
	Outside    Outside
	Checks     Checks
	Calendar   Calendar
}

// Cluster makes a step's writes, and notes them as inputs. What the server refuses is an [*Error] at the source.
type Cluster interface {
	Apply(context.Context, Object) error
	Patch(context.Context, object.Key, Patch, Source) error
	Delete(context.Context, object.Key, Delete, Source) error
	// MarkReady writes the ready status of the workloads that a reference selects.
	MarkReady(context.Context, Ref) error
	// KeyOf returns the key that a manifest has once it is in the cluster.
	KeyOf(Object) object.Key
	// Select returns what a reference selects now. Await waits until that is something, since the controller may be about to create it.
	Select(Ref) []object.Key
	Await(context.Context, Ref, Source) ([]object.Key, error)
}

// Controller acts on the controller under test.
type Controller interface {
	Start(context.Context) error
	Stop(ctx context.Context, kill bool) error
	Restart(ctx context.Context, kill bool) error
	Pause() error
	Resume() error
	Failover(context.Context) error
	Rollout(context.Context) error
}

// Upgrader replaces the previous version of the controller by the one under test.
type Upgrader interface {
	Upgrade(context.Context) error
}

// Tool plays another tool in the cluster.
type Tool interface {
	Act(context.Context, OtherTool, Source) error
}

// Others acts on the further controllers.
type Others interface {
	Act(context.Context, OtherController) error
}

// Faults begins and ends faults, and lets time pass under them.
type Faults interface {
	Arm(chaos.Fault)
	ArmStandIn(StandInFault)
	// HoldGarbage stops garbage collection until all faults end.
	HoldGarbage()
	// Heal ends the faults of that name or, given "", all.
	Heal(ctx context.Context, name string) error
	Wait(context.Context, time.Duration) error
	RestartNodes(context.Context) error
	Experiment(context.Context, Experiment, Source) error
}

// Pods strikes the Pods of workloads. [Faults.Heal] ends what lasts.
type Pods interface {
	Strike(context.Context, PodFault, Source) error
}

// Outside reaches what lies outside the cluster.
type Outside interface {
	Call(context.Context, Call) error
	Exec(context.Context, Exec, Source) error
}

// Checks end the run, unless something comes true in time.
type Checks interface {
	Expect(context.Context, []Expectation) error
	// Assert tries the step's command until it succeeds.
	Assert(context.Context, Step) error
}

// Calendar lets days pass, and ends the run at a stop at which something is wrong.
type Calendar interface {
	PassTime(context.Context, PassTime) error
}
