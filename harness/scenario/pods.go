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
