package scenario

// PodCommand answers the commands that match it, which the controller runs in simulated Pods.
type PodCommand struct {
	Pod       string   `json:"pod,omitempty"`
	Container string   `json:"container,omitempty"`
	Command   string   `json:"command,omitempty"`
	Stdout    string   `json:"stdout,omitempty"`
	Stderr    string   `json:"stderr,omitempty"`
	ExitCode  int      `json:"exitCode,omitempty"`
	Program   []string `json:"program,omitempty"`
	Source    Source   `json:"-"`
}

// PodLog is the log of the simulated Pods that match it.
type PodLog struct {
	Pod       string   `json:"pod,omitempty"`
	Container string   `json:"container,omitempty"`
	Text      string   `json:"text,omitempty"`
	Program   []string `json:"program,omitempty"`
	Source    Source   `json:"-"`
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
