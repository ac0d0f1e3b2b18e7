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
	Name        string            `json:"name"`
	Description string            `json:"description,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Spec says what to set up, what to do, and what must then be true.
type Spec struct {
	CRDs               Objects         `json:"crds,omitempty"`
	Webhooks           Objects         `json:"webhooks,omitempty"`
	Install            Objects         `json:"install,omitempty"`
	Externals          []External      `json:"externals,omitempty"`
	Controllers        []Program       `json:"controllers,omitempty"`
	Given              Objects         `json:"given,omitempty"`
	Setup              []Exec          `json:"setup,omitempty"`
	AllowUnknownFields bool            `json:"allowUnknownFields,omitempty"`
	Subject            Subject         `json:"subject,omitzero"`
	Workloads          Workloads       `json:"workloads,omitempty"`
	PodCommands        []PodCommand    `json:"podCommands,omitempty"`
	PodLogs            []PodLog        `json:"podLogs,omitempty"`
	Steps              []Step          `json:"steps,omitempty"`
	Sweep              []Sweep         `json:"sweep,omitempty"`
	Expect             []Expectation   `json:"expect,omitempty"`
	Never              []Expectation   `json:"never,omitempty"`
	Baseline           *Baseline       `json:"baseline,omitempty"`
	Compare            Compare         `json:"compare,omitzero"`
	Within             metav1.Duration `json:"within,omitzero"`
	Horizon            metav1.Duration `json:"horizon,omitzero"`
	MaxOrders          int             `json:"maxOrders,omitempty"`
	Tries              int             `json:"tries,omitempty"`
	Schedule           int64           `json:"schedule,omitempty"`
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
	WorkloadsReal   Workloads = "real"
)

// Sweep is a family of faults, tried at every point where it can strike.
type Sweep string

// The values of Sweep.
const (
	SweepRestart Sweep = "restart"
	SweepDown    Sweep = "down"
	SweepKill    Sweep = "kill"
	SweepError   Sweep = "error"
	SweepHold    Sweep = "hold"
	SweepRelist  Sweep = "relist"
)

// Baseline is a second way to the same end state.
type Baseline struct {
	Given Objects `json:"given,omitempty"`
	Steps []Step  `json:"steps,omitempty"`
}
