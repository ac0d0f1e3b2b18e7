package scenario

// PodCommand answers the commands that match it, which the controller runs in simulated Pods.
// In Pod, Container and Command, * stands for any characters.
type PodCommand struct {
	// Pod is the Pod's name. Default: any.
	Pod string `json:"pod,omitempty"`
	// Container is the container's name. Default: any.
	Container string `json:"container,omitempty"`
	// Command is the command's words, joined by spaces. Default: any.
	Command string `json:"command,omitempty"`
	// Stdout is what the command prints.
	Stdout string `json:"stdout,omitempty"`
	// Stderr is what it prints as errors.
	Stderr string `json:"stderr,omitempty"`
	// ExitCode is its exit status.
	ExitCode int `json:"exitCode,omitempty"`
	// Program answers instead. It runs in the caller's directory, with the command's words as further arguments.
	Program []string `json:"program,omitempty"`
	Source  Source   `json:"-"`
}

// PodLog is the log of the simulated Pods that match it. In Pod and Container, * stands for any characters.
type PodLog struct {
	// Pod is the Pod's name. Default: any.
	Pod string `json:"pod,omitempty"`
	// Container is the container's name. Default: any.
	Container string `json:"container,omitempty"`
	// Text is the log.
	Text string `json:"text,omitempty"`
	// Program prints the log instead. It runs in the caller's directory.
	Program []string `json:"program,omitempty"`
	Source  Source   `json:"-"`
}

// PodFault strikes a Pod. It needs real workloads.
type PodFault struct {
	// Type is what happens to the Pod: delete, evict, unready, restart or pending.
	Type PodFaultType `json:"type"`
	// Pod selects Pods, of which the first by name is struck. It needs no kind. Default: any Pod.
	Pod Ref `json:"pod,omitzero"`
	// All strikes every Pod that is selected, as pending always does.
	All bool `json:"all,omitempty"`
	// Optional lets the run pass although there is no such Pod.
	Optional bool `json:"optional,omitempty"`
}

// PodFaultType is what happens to a Pod.
type PodFaultType string

// The values of PodFaultType.
const (
	// PodDeleted deletes it, with its grace period.
	PodDeleted PodFaultType = "delete"
	// PodEvicted asks for its eviction, which a PodDisruptionBudget may refuse.
	PodEvicted PodFaultType = "evict"
	// PodUnready makes it unready, until a heal or the end of the steps.
	PodUnready PodFaultType = "unready"
	// PodRestarted kills its first container, which starts again.
	PodRestarted PodFaultType = "restart"
	// PodPending keeps the Pods that are created from now on Pending, until a heal or the end of the steps.
	PodPending PodFaultType = "pending"
)
