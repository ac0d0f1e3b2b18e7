// Package proc keeps child processes and temporary files from outliving this
// program, even when it is killed.
package proc

import (
	"errors"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"
)

// drainLimit bounds the wait for output that a process outside the group holds open.
const drainLimit = 2 * time.Second

// Spec describes a process to start.
type Spec struct {
	Command []string
	Dir     string
	// Env is the whole environment: nothing is inherited.
	Env []string
	// Output, which may be nil, gets each line of stdout and stderr. Long lines are cut.
	Output func(line string)
	// KillStrays also ends, on Linux, the descendants that have left the process group. It adds a variable to Env.
	KillStrays bool
	// Adjust, which may be nil, changes the command just before it starts.
	Adjust func(*exec.Cmd)
	// Host, which may be nil, takes the process in.
	Host Host
}

// Host has the last word on a command. started is called with its process, or with nil if it could not be started.
type Host func(*exec.Cmd) (started func(*Process), err error)

// Process is a running or finished process, with all that it forked.
type Process struct {
	cmd      *exec.Cmd
	mark     string
	tail     tail
	meter    meter
	stopping atomic.Bool
	killed   atomic.Bool
	kill     chan struct{}
	done     chan struct{}
}

// Start runs a command in a process group of its own. The group ends when the command does.
func Start(spec Spec) (p *Process, err error) {
	if len(spec.Command) == 0 {
		return nil, errors.New("no command to start")
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer writer.Close()

	cmd := exec.Command(spec.Command[0], spec.Command[1:]...)
	cmd.Dir, cmd.Env = spec.Dir, append([]string{}, spec.Env...)
	cmd.Stdout, cmd.Stderr = writer, writer
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if spec.Adjust != nil {
		spec.Adjust(cmd)
	}
	if spec.Host != nil {
		started, err := spec.Host(cmd)
		if err != nil {
			reader.Close()
			return nil, err
		}
		defer func() { started(p) }()
	}
	dog, mark, err := startWatched(cmd, spec.KillStrays)
	if err != nil {
		reader.Close()
		return nil, err
	}
	p = &Process{cmd: cmd, mark: mark, kill: make(chan struct{}), done: make(chan struct{})}
	go p.supervise(dog, reader, spec.Output)
	return p, nil
}

func (p *Process) supervise(dog *watchdog, output *os.File, emit func(string)) {
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		ReadLines(output, func(line string) {
			p.tail.add(line)
			if emit != nil {
				emit(line)
			}
		})
	}()

	awaitExit(p.Pid())
	_ = p.cmd.Wait() // ProcessState tells the outcome.
	if p.stopping.Load() {
		// A wrapper script dies at once; the program that it ran still has its grace.
		select {
		case <-drained:
		case <-p.kill:
		}
	}
	p.signal(syscall.SIGKILL)
	if p.mark != "" {
		killMarked(p.mark)
	}
	dog.forget(p.Pid())
	_ = output.SetReadDeadline(time.Now().Add(drainLimit))
	<-drained
	output.Close()
	p.meter.close()
	close(p.done)
}

// Stop sends the group SIGTERM and, after grace, SIGKILL. It returns once the
// process is gone and its output delivered.
func (p *Process) Stop(grace time.Duration) {
	if grace > 0 {
		p.stopping.Store(true)
		p.signal(syscall.SIGTERM)
		p.Resume()
		select {
		case <-p.done:
		case <-time.After(grace):
		}
	}
	p.signal(syscall.SIGKILL)
	if !p.killed.Swap(true) {
		close(p.kill)
	}
	<-p.done
}

// Pause freezes the group.
func (p *Process) Pause() { p.signal(syscall.SIGSTOP) }

// Resume thaws the group.
func (p *Process) Resume() { p.signal(syscall.SIGCONT) }

// Done is closed once the process is gone and its output delivered.
func (p *Process) Done() <-chan struct{} { return p.done }

// Pid returns the id of the process, which is also that of its group.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// ExitCode is -1 for a process that a signal ended, or that still runs.
func (p *Process) ExitCode() int {
	if !p.Finished() {
		return -1
	}
	return p.cmd.ProcessState.ExitCode()
}

// Signal is the signal that ended the process, or 0.
func (p *Process) Signal() syscall.Signal {
	if !p.Finished() {
		return 0
	}
	if status, ok := p.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return status.Signal()
	}
	return 0
}

// State is "running", or how the process ended: "exit status 2", "signal: killed".
func (p *Process) State() string {
	if !p.Finished() {
		return "running"
	}
	return p.cmd.ProcessState.String()
}

// Tail returns the last lines of output.
func (p *Process) Tail() string { return p.tail.String() }

// Load tells how hard a process and its descendants work.
type Load struct {
	// Busy is the time that all threads have spent on a CPU or waiting for one. It never falls.
	Busy time.Duration
	// Runnable is whether some thread runs, waits for a CPU or waits for a disk.
	Runnable bool
	// Traced is whether a debugger has stopped all threads of some process, and Stopped whether a signal has.
	Traced, Stopped bool
	// Innermost is the process that is furthest down the tree: the program, and not what wraps it.
	Innermost int
	// Threads are those that live. Only Linux tells them.
	Threads []Thread
}

// Thread is one of a process or of its descendants.
type Thread struct {
	Pid, Tid int
	// State is the letter that ps shows.
	State byte
	// Runs counts its turns on a CPU.
	Runs int64
}

// Load takes a reading.
func (p *Process) Load() Load { return p.meter.read(p.Pid()) }

// Finished reports whether Done is closed.
func (p *Process) Finished() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (p *Process) signal(sig syscall.Signal) {
	if !p.Finished() { // Later, the id may be someone else's.
		_ = syscall.Kill(-p.Pid(), sig)
	}
}
