// Package scenario is what a run is to do: its objects, steps and expectations. Each step is defined in a file of its own.
// The public package of this name documents the fields.
package scenario

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconverge/reconverge/internal/model/webhook"
)

// The apiVersion and kind of a scenario file.
const (
	APIVersion = "reconverge.dev/v1alpha1"
	Kind       = "Scenario"
)

// Scenario is a set of objects, steps, faults and expectations. It may stand for many runs.
type Scenario struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Metadata   Metadata `json:"metadata"`
	Spec       Spec     `json:"spec"`
	Source     Source   `json:"-"`
}

// Metadata names and describes a scenario.
type Metadata struct {
	// Name identifies the scenario in reports.
	Name string `json:"name"`
	// Description is the requirement that the scenario checks, in a sentence.
	Description string `json:"description,omitempty"`
	// Labels are free for the author's use.
	Labels map[string]string `json:"labels,omitempty"`
	// Annotations are free for the author's use.
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Spec says what to set up, what to do, and what must then be true.
type Spec struct {
	// CRDs are installed before anything else.
	CRDs Objects `json:"crds,omitempty"`
	// Webhooks are the controller's validating and mutating webhook configurations.
	Webhooks Objects `json:"webhooks,omitempty"`
	// Install is what the project installs in a cluster. The controller gets its arguments, environment, volumes and role from it.
	Install Objects `json:"install,omitempty"`
	// Namespace is where the install goes, as for kubectl apply -n and helm install -n. Default: the one that its bindings name, or else default.
	Namespace string `json:"namespace,omitempty"`
	// Externals are helper processes that outlive the controller's restarts.
	Externals []External `json:"externals,omitempty"`
	// Controllers are further programs that work on the cluster beside the one under test.
	Controllers []Program `json:"controllers,omitempty"`
	// StandIns play the controllers of other projects' kinds. Default: none, but explore finds them.
	StandIns []StandIn `json:"standIns,omitempty"`
	// Given objects are in the cluster before the controller starts.
	Given Objects `json:"given,omitempty"`
	// Setup commands run after the given objects are placed, and before the controller starts. They may install CRDs.
	Setup []Exec `json:"setup,omitempty"`
	// AllowUnknownFields lets the server drop a field that an object's schema lacks. Default: that is an error.
	AllowUnknownFields bool `json:"allowUnknownFields,omitempty"`
	// Subject says how the controller is run.
	Subject Subject `json:"subject,omitzero"`
	// Workloads says what becomes of Deployments, StatefulSets, DaemonSets and Jobs: real gives them
	// Pods, and ready only marks them ready. Default: manual, that is, they are marked only at a ready step.
	Workloads Workloads `json:"workloads,omitempty"`
	// PodCommands answer what the controller runs in simulated Pods. The first that matches counts. Default: success with no output.
	PodCommands []PodCommand `json:"podCommands,omitempty"`
	// PodLogs are the logs of simulated Pods. The first that matches counts. Default: empty.
	PodLogs []PodLog `json:"podLogs,omitempty"`
	// Steps happen in order; the controller becomes idle after each.
	Steps []Step `json:"steps,omitempty"`
	// Sweep adds one run for each point of the unfaulted run at which these faults can strike.
	Sweep []Sweep `json:"sweep,omitempty"`
	// Expect must come true within the deadline, and stay true.
	Expect []Expectation `json:"expect,omitempty"`
	// Never must be false at every recorded version of the cluster.
	Never []Expectation `json:"never,omitempty"`
	// Baseline is run afresh on the same controller; the end states must be equal.
	// Default: the steps in their written order, without faults.
	Baseline *Baseline `json:"baseline,omitempty"`
	// Compare adjusts how end states are compared.
	Compare Compare `json:"compare,omitzero"`
	// Within is the deadline to converge after the last step or fault. The
	// --within flag overrides it. Default: a controller that gets there by its own
	// timer passes with a note, within 10m on a virtual clock and 33s on the real one.
	Within metav1.Duration `json:"within,omitzero"`
	// Horizon is how long a failure is watched, from the last step, to tell slow from
	// stuck. The --horizon flag overrides it. Default: 33s for a process.
	Horizon metav1.Duration `json:"horizon,omitzero"`
	// MaxOrders is the number of orders up to which all are run; beyond it a sample is. Default: 120.
	MaxOrders int `json:"maxOrders,omitempty"`
	// Tries is how often each run must pass, for a bug that does not strike every time. Default: once.
	Tries int `json:"tries,omitempty"`
	// Schedule seeds the order in which a simulation delivers watch events. Default: the server's order.
	Schedule int64 `json:"schedule,omitempty"`
}

// StatesOutcome reports whether the spec itself says what the controller has to bring about.
func (s Spec) StatesOutcome() bool {
	return len(s.Expect) > 0 || slices.ContainsFunc(s.Steps, Step.IsCheck)
}

// HasWebhooks reports whether the API server will call the controller in a run of the spec.
func (s Spec) HasWebhooks() bool {
	return slices.ContainsFunc(slices.Concat(s.Webhooks, s.CRDs), func(obj Object) bool { return webhook.Calls(obj.Unstructured) })
}

// Workloads says what does the work of the kubelet and the workload controllers.
type Workloads string

// The values of Workloads.
const (
	WorkloadsManual Workloads = "manual"
	WorkloadsReady  Workloads = "ready"
	// WorkloadsReal runs kube-controller-manager and a simulated node.
	WorkloadsReal Workloads = "real"
)

// Sweep is a family of faults, tried at every point where it can strike.
type Sweep string

// The values of Sweep.
const (
	// SweepRestart restarts the controller after each step.
	SweepRestart Sweep = "restart"
	// SweepDown does each step while the controller is stopped.
	SweepDown Sweep = "down"
	// SweepKill kills the controller before and after each distinct write.
	SweepKill Sweep = "kill"
	// SweepError fails each distinct request.
	SweepError Sweep = "error"
	// SweepHold holds each watched kind stale.
	SweepHold Sweep = "hold"
	// SweepRelist makes the controller miss each watched kind's changes, and list again.
	SweepRelist Sweep = "relist"
)

// Baseline is a second way to the same end state.
type Baseline struct {
	// Given objects are in the cluster before the controller starts. Those of the scenario are not carried over.
	Given Objects `json:"given,omitempty"`
	// Steps happen in order; they hold no anyOrder.
	Steps []Step `json:"steps,omitempty"`
}
