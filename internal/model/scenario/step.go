package scenario

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconverge/reconverge/internal/model/chaos"
)

// Step is one thing that happens in a run. Exactly one field is set, Name aside.
type Step struct {
	// Name stands for the step in reports. Default: a description of it.
	Name string `json:"name,omitempty"`

	// Apply creates or replaces objects; a status block goes to /status. A CRD may be applied too.
	Apply Objects `json:"apply,omitempty"`
	// Patch changes part of one object.
	Patch *Patch `json:"patch,omitempty"`
	// Delete deletes objects, and does not wait for their finalizers.
	Delete *Delete `json:"delete,omitempty"`
	// Ready writes the ready status of the matching workloads; {} matches all.
	Ready *Ref `json:"ready,omitempty"`
	// Call makes a request to an external system.
	Call *Call `json:"call,omitempty"`
	// Exec runs a command, with KUBECONFIG set to the run's cluster.
	Exec *Exec `json:"exec,omitempty"`
	// Wait lets time pass; in a simulation it advances the clock.
	Wait *metav1.Duration `json:"wait,omitempty"`
	// PassTime lets days pass on the virtual clock of a process, and checks the controller at stops on the way.
	PassTime *PassTime `json:"passTime,omitempty"`
	// Expect must come true, within the deadline, before the run goes on.
	Expect []Expectation `json:"expect,omitempty"`

	// Stop stops the controller.
	Stop *Stop `json:"stop,omitempty"`
	// Start starts a stopped controller.
	Start *Empty `json:"start,omitempty"`
	// Restart stops the controller and starts it again.
	Restart *Stop `json:"restart,omitempty"`
	// Pause freezes the controller.
	Pause *Empty `json:"pause,omitempty"`
	// Resume thaws a paused controller.
	Resume *Empty `json:"resume,omitempty"`
	// Failover kills the leading replica, expires its lease, and waits for another to lead.
	Failover *Empty `json:"failover,omitempty"`
	// Rollout replaces a Deployment's pods by a rolling restart, so that old and new overlap.
	Rollout *Empty `json:"rollout,omitempty"`
	// Upgrade hands over to the version under test. Until then the previous one runs, which the command line names.
	Upgrade *Upgrade `json:"upgrade,omitempty"`
	// RestartNode restarts the nodes of a kind cluster, and with them the API server and every pod.
	RestartNode *Empty `json:"restartNode,omitempty"`
	// OtherController stops, starts or restarts a further controller.
	OtherController *OtherController `json:"otherController,omitempty"`
	// OtherTool does to an object what a tool beside the controller might.
	OtherTool *OtherTool `json:"otherTool,omitempty"`

	// HoldGarbage stops garbage collection until all faults end.
	HoldGarbage *Empty `json:"holdGarbage,omitempty"`
	// Fault arms a fault.
	Fault *chaos.Fault `json:"fault,omitempty"`
	// PodFault strikes a Pod.
	PodFault *PodFault `json:"podFault,omitempty"`
	// StandInFault makes another project's resource late, or failing.
	StandInFault *StandInFault `json:"standInFault,omitempty"`
	// Heal ends faults.
	Heal *Heal `json:"heal,omitempty"`
	// Experiment has Chaos Mesh carry out an experiment, waits for it to end, and removes it.
	Experiment *Experiment `json:"experiment,omitempty"`

	// AnyOrder makes one run for each order of its steps.
	AnyOrder []Step `json:"anyOrder,omitempty"`
	// Sequence keeps its steps together and in order, as one item of an anyOrder.
	Sequence []Step `json:"sequence,omitempty"`

	Source Source `json:"-"`
}

// Empty is the value of a step that takes no options: {}.
type Empty struct{}

// actions has a row for each field of a step. It is filled in init, because some rows describe the steps that they hold.
var actions []action

func init() {
	actions = []action{
		applyAction,
		patchAction,
		deleteAction,
		callAction,
		execAction,
		waitAction,
		passTimeAction,
		expectAction,
		stopAction,
		startAction,
		restartAction,
		pauseAction,
		resumeAction,
		failoverAction,
		rolloutAction,
		upgradeAction,
		restartNodeAction,
		otherControllerAction,
		otherToolAction,
		holdGarbageAction,
		faultAction,
		podFaultAction,
		standInFaultAction,
		healAction,
		readyAction,
		experimentAction,
		anyOrderAction,
		sequenceAction,
	}
}
