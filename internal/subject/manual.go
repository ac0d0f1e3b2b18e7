package subject

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/reconverge/reconverge/internal/model/scenario"
)

// Manual launches nothing: it asks a person to start the controller, from an IDE or under a debugger.
type Manual struct {
	// Command gives the arguments and variables to suggest. It may be empty.
	Command
	// Say shows the person what to do.
	Say func(text string)
}

// Traits implements [Launcher].
func (m Manual) Traits() Traits {
	traits := m.Command.Traits()
	traits.Local, traits.HasPrevious = false, m.Previous != "" && len(m.Args) > 0
	return traits
}

// Supports implements [Launcher].
func (m Manual) Supports(spec scenario.Spec) error {
	if spec.Subject.Replicas > 1 || slices.ContainsFunc(spec.Steps, func(step scenario.Step) bool { return step.Pause != nil || step.Failover != nil }) {
		return errors.New("a controller that you start yourself cannot be paused, or have replicas; try --hold")
	}
	return m.Command.Supports(spec)
}

// New implements [Launcher].
func (m Manual) New(setting Setting) (Subject, error) {
	setting.Sandbox, m.CoverDir = scenario.SandboxOff, ""
	p, err := m.prepare(setting)
	if err != nil {
		return nil, err
	}
	return &byHand{process: p, say: m.Say}, nil
}

// byHand is a controller in a process that is not ours. To end it is to revoke its token.
type byHand struct {
	*process
	say                  func(string)
	isWanted, wasStarted bool
	killed               atomic.Bool
}

func (h *byHand) Start(ctx context.Context) error {
	if h.isWanted {
		return nil
	}
	r, requests := h.replicas[0], h.Tap.Status().Requests
	at, launch, err := h.layOut(r)
	if err != nil {
		return err
	}
	spec, err := h.spec(r, at, launch)
	if err != nil {
		return err
	}
	program, args := "PROGRAM", spec.Command
	if len(h.command.Args) > 0 {
		program, args = shellescape.Quote(args[0]), args[1:]
	}
	script := filepath.Join(at.home, "start.sh")
	if err := os.WriteFile(script, startScript(spec.Env, args), 0o600); err != nil {
		return err
	}
	request := "Start your controller now."
	if h.wasStarted {
		request = "The run restarts the controller here, and has cut yours off. End it, and start it again."
	}
	h.say(fmt.Sprintf("%s This script sets its variables and adds its arguments:\n  sh %s %s\n  sh %[2]s dlv exec %[3]s --\n"+
		"In an IDE, take them from the script. The one that it cannot do without:\n  KUBECONFIG=%[4]s", request, shellescape.Quote(script), program, at.kubeconfig))
	h.isWanted, h.wasStarted = true, true
	h.Tap.ResetPollDetection()
	resume := h.stopwatch.stop()
	defer resume()
	defer h.note(r, "starts")
	// With the stopwatch stopped, no limit is ever reached.
	return h.WaitFor(ctx, idleTick, time.Hour, func(context.Context) error { return nil }, func() bool { return h.Tap.Status().Requests > requests })
}

// startScript runs its arguments with the variables that the caller's shell lacks.
func startScript(env, args []string) []byte {
	script := "exec env \\\n"
	for i, entry := range env {
		if !slices.Contains(os.Environ(), entry) && !slices.Contains(env[i+1:], entry) {
			script += "  " + shellescape.Quote(entry) + " \\\n"
		}
	}
	return []byte(script + `  "$@" ` + shellescape.QuoteCommand(args) + "\n")
}

func (h *byHand) Stop(ctx context.Context, _ bool) error {
	if !h.isWanted {
		return nil
	}
	r := h.replicas[0]
	h.isWanted = false
	h.note(r, "is cut off")
	h.Tap.Revoke(r.name)
	return h.releaseLeases(ctx, r)
}

func (h *byHand) Kill(string) {
	h.killed.Store(true)
	h.Tap.Revoke(h.replicas[0].name)
}

func (h *byHand) tend(ctx context.Context) error {
	if h.isWanted {
		h.refreshVolumes(h.replicas[0])
	}
	if !h.killed.Swap(false) {
		return nil
	}
	if err := h.Stop(ctx, true); err != nil {
		return err
	}
	return h.Start(ctx)
}

// Settle goes by the wire alone. The person says when the controller is done.
func (h *byHand) Settle(ctx context.Context, limit time.Duration) (bool, error) {
	since := time.Now()
	return h.Wait(ctx, tick, limit, h.tend, func(othersBusy bool) bool {
		status := h.Tap.Status()
		return !othersBusy && !status.Busy && min(time.Since(since), time.Since(status.LastActivity)) > 2*quietAfterWatch
	})
}

func (h *byHand) Sleep(ctx context.Context, limit time.Duration, wake func() bool) error {
	return h.WaitFor(ctx, idleTick, limit, h.tend, wake)
}
