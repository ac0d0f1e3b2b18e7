package scenario

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconverge/reconverge/chaos"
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

// Stop says how the controller is stopped.
type Stop struct {
	// Kill gives it no chance to shut down. Default: SIGTERM first.
	Kill bool `json:"kill,omitempty"`
}

// Patch changes part of one object. Exactly one of Merge and JSON is set.
type Patch struct {
	// Object names the object.
	Object Ref `json:"object"`
	// Subresource is the subresource to patch, such as status. Default: the object itself.
	Subresource string `json:"subresource,omitempty"`
	// Merge is a JSON merge patch; null removes a field.
	Merge map[string]any `json:"merge,omitempty"`
	// JSON is a list of JSON patch operations.
	JSON []map[string]any `json:"json,omitempty"`
}

// Delete deletes objects. Exactly one of Object and Manifests is set. In a file,
// a bare path stands for Manifests, and a bare reference for Object.
type Delete struct {
	// Object selects the objects.
	Object *Ref `json:"object,omitempty"`
	// Manifests names the objects by their manifests.
	Manifests Objects `json:"manifests,omitempty"`
	// Propagation is Background, Foreground or Orphan. Default: Background.
	Propagation metav1.DeletionPropagation `json:"propagation,omitempty"`
	// IfPresent makes it no error that nothing matches.
	IfPresent bool `json:"ifPresent,omitempty"`
}

// Call is a request to an external system, made behind the controller's back.
type Call struct {
	// External names the system.
	External string `json:"external"`
	// Method is the HTTP method. Default: GET.
	Method string `json:"method,omitempty"`
	// Path is the path, with any query.
	Path string `json:"path"`
	// Body is sent as JSON.
	Body any `json:"body,omitempty"`
}

// Exec runs a command to its end. Its requests do not pass the tap.
type Exec struct {
	// Command is the program and its arguments.
	Command []string `json:"command"`
	// Dir is its directory; in a file, relative to that file. Default: the caller's.
	Dir string `json:"dir,omitempty"`
	// Env adds to its environment.
	Env map[string]string `json:"env,omitempty"`
	// IgnoreFailure lets the run go on when the command fails.
	IgnoreFailure bool `json:"ignoreFailure,omitempty"`
	// Assert makes the command a check, like an expect step: it is tried until it succeeds, and the run fails if it has not by the deadline.
	Assert bool `json:"assert,omitempty"`

	Source Source `json:"-"`
}

// Heal ends faults.
type Heal struct {
	// Name is the fault to end. Default: all.
	Name string `json:"name,omitempty"`
}

// PassTime stops every hour for a day, then every day, and near each time that the controller has recorded.
type PassTime struct {
	// For is how long. Default: 90 days, or until just past the latest time that the controller has recorded, up to 400 days.
	For metav1.Duration `json:"for,omitzero"`
	// Restart restarts the controller at every stop, and not only at the last.
	Restart bool `json:"restart,omitempty"`
}
