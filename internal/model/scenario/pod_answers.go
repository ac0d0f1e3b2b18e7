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

func (v *validator) podAnswers(spec *Spec) {
	for i := range spec.PodCommands {
		c := &spec.PodCommands[i]
		v.require(c.ExitCode >= 0 && c.ExitCode <= 255, &c.ExitCode, "exitCode must be from 0 to 255")
		v.answeringProgram(&c.Program, c.Stdout+c.Stderr != "" || c.ExitCode != 0, "stdout, stderr or exitCode")
	}
	for i := range spec.PodLogs {
		v.answeringProgram(&spec.PodLogs[i].Program, spec.PodLogs[i].Text != "", "text")
	}
}

func (v *validator) answeringProgram(program *[]string, hasAnswer bool, answer string) {
	if len(*program) > 0 {
		v.require((*program)[0] != "", program, "program must start with the program to run")
		v.require(!hasAnswer, program, "a program gives its own answer, so it takes no %s", answer)
	}
}
