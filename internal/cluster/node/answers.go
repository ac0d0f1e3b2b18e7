package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	utilexec "k8s.io/utils/exec"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/proc"
)

const (
	// answerLimit is how long a program may take to answer.
	answerLimit = time.Minute
	// inputPatience is how long a fixed answer waits for the end of its input, which older WebSocket clients cannot signal.
	inputPatience = 200 * time.Millisecond
)

// Answers says what the commands and logs of Pods give.
type Answers struct {
	Commands []scenario.PodCommand
	Logs     []scenario.PodLog
	// Env is that of the programs that answer.
	Env []string
}

// target is a container.
type target struct{ namespace, pod, container string }

func (t target) matches(pod, container string) bool {
	return matches(pod, t.pod) && matches(container, t.container)
}

func matches(pattern, text string) bool { return pattern == "" || object.Glob(pattern, text) }

// streams are those of a command. stdin may be nil.
type streams struct {
	stdin          io.Reader
	stdout, stderr io.Writer
}

type answerer struct {
	Answers
	mu        sync.Mutex
	defaulted []string
	// state is a folder in which the programs of one run can remember things.
	state string
}

// Defaulted returns the commands that nothing has answered, and that so succeeded with no output.
func (n *Node) Defaulted() []string {
	n.kubelet.mu.Lock()
	defer n.kubelet.mu.Unlock()
	return slices.Clone(n.kubelet.defaulted)
}

func (a *answerer) answer(ctx context.Context, in target, command []string, s streams) error {
	line := strings.Join(command, " ")
	var answer scenario.PodCommand
	if i := slices.IndexFunc(a.Commands, func(c scenario.PodCommand) bool { return in.matches(c.Pod, c.Container) && matches(c.Command, line) }); i >= 0 {
		answer = a.Commands[i]
	} else {
		a.noteDefault(line)
	}
	if len(answer.Program) > 0 {
		return a.runProgram(ctx, in, slices.Concat(answer.Program, command), s)
	}
	drain(s.stdin)
	for w, text := range map[*io.Writer]string{&s.stdout: answer.Stdout, &s.stderr: answer.Stderr} {
		if text == "" {
			continue
		}
		if _, err := io.WriteString(*w, text); err != nil {
			return err
		}
	}
	return exitWith(answer.ExitCode)
}

func (a *answerer) noteDefault(line string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !slices.Contains(a.defaulted, line) {
		a.defaulted = append(a.defaulted, line)
	}
}

func drain(stdin io.Reader) {
	if stdin == nil {
		return
	}
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(io.Discard, stdin) // It ends with the connection.
	}()
	select {
	case <-drained:
	case <-time.After(inputPatience):
	}
}

func exitWith(status int) error {
	if status == 0 {
		return nil
	}
	return utilexec.CodeExitError{Err: fmt.Errorf("exit status %d", status), Code: status}
}

func (a *answerer) log(ctx context.Context, in target, tailLines string) (string, error) {
	i := slices.IndexFunc(a.Logs, func(l scenario.PodLog) bool { return in.matches(l.Pod, l.Container) })
	if i < 0 {
		return "", nil
	}
	var text strings.Builder
	text.WriteString(a.Logs[i].Text)
	if program := a.Logs[i].Program; len(program) > 0 {
		if err := a.runProgram(ctx, in, program, streams{stdout: &text, stderr: io.Discard}); err != nil {
			return "", err
		}
	}
	lines := slices.Collect(strings.Lines(text.String()))
	if count, err := strconv.Atoi(tailLines); err == nil {
		lines = lines[max(0, len(lines)-count):]
	}
	return strings.Join(lines, ""), nil
}

func (a *answerer) runProgram(ctx context.Context, in target, command []string, s streams) error {
	state, err := a.stateFolder()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr = s.stdout, s.stderr
	cmd.Env = append(slices.Clone(a.Env),
		"RECONVERGE_NAMESPACE="+in.namespace, "RECONVERGE_POD="+in.pod, "RECONVERGE_CONTAINER="+in.container, "RECONVERGE_STATE="+state)
	err = proc.Run(ctx, cmd, s.stdin)
	if exit, ended := errors.AsType[*exec.ExitError](err); ended && exit.Exited() {
		return exitWith(exit.ExitCode())
	}
	return err
}

func (a *answerer) stateFolder() (folder string, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.state == "" {
		a.state, err = proc.TempDir("pods")
	}
	return a.state, err
}

func (a *answerer) removeState() {
	a.mu.Lock()
	defer a.mu.Unlock()
	_ = os.RemoveAll(a.state) // What cannot go now goes with the temporary root.
}
