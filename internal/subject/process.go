package subject

import (
	"context"
	"net"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/subject/sandbox"
)

// process is a controller that runs as one or more local processes behind the tap.
type process struct {
	Setting
	command  Command
	dir      string
	began    time.Time
	replicas []*replica
	// podSources are the Secrets and ConfigMaps that the container reads.
	podSources []object.Key
	// published is WebhookPort, where that leads into a sandbox.
	published net.Listener

	// mu guards each replica's child, box and killed, which other goroutines use.
	mu                  sync.Mutex
	paused              bool
	start               startUp
	lookedForBreakpoint time.Time
	// watchedWhenIdle are the kinds that a restarted controller is expected to watch again.
	watchedWhenIdle []schema.GroupKind
}

// startUp follows the controller from its latest start until it is first idle.
type startUp struct {
	at       time.Time
	requests int
	serving  bool
	done     bool
}

type replica struct {
	index int
	name  string
	child *proc.Process
	// box is the child's sandbox, if it has one.
	box     *sandbox.Sandbox
	volumes volumes
	// killed says that a fault ended the child.
	killed bool
	// debugged says that it has been at a breakpoint.
	debugged bool
	output   crashOutput
}

func (p *process) Start(context.Context) error {
	if len(p.running()) == 0 {
		p.start = startUp{at: time.Now(), requests: p.Tap.Status().Requests}
	}
	p.Tap.ResetPollDetection()
	for _, r := range p.replicas {
		if r.child == nil {
			if err := p.launch(r); err != nil {
				return err
			}
		}
	}
	return nil
}

// Upgrade forgets what the previous version watched, which this one need not.
func (p *process) Upgrade() { p.IsPrevious, p.watchedWhenIdle = false, nil }

// args are those of the version that is to run.
func (p *process) args() []string {
	if p.IsPrevious {
		return slices.Concat([]string{p.command.Previous}, p.command.Args[1:])
	}
	return p.command.Args
}

func (p *process) launch(r *replica) error {
	at, launch, err := p.layOut(r)
	if err != nil {
		return err
	}
	spec, err := p.spec(r, at, launch)
	if err != nil {
		return err
	}
	r.output.reset()
	spec.KillStrays, spec.Host = true, p.Time.Host()
	spec.Output = func(line string) {
		r.output.add(line)
		p.Recorder.Record(trace.Event{Type: trace.Output, Text: line})
	}
	p.note(r, "starts")
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.IsSandboxed() {
		r.child, r.box, err = p.startSandboxed(r, spec, at)
	} else {
		r.child, err = proc.Start(spec)
	}
	return err
}

func (p *process) Stop(ctx context.Context, kill bool) error {
	grace, how := shutdownGrace, "is stopped"
	if kill {
		grace, how = 0, "is killed"
	}
	if err := p.sitOutBreakpoints(ctx); err != nil {
		return err
	}
	var panicked error
	stopped := p.running()
	for _, r := range stopped {
		p.note(r, how)
		child, stopping := r.child, !r.child.Finished()
		if stopping {
			r.output.reset() // It lived through whatever it has printed so far.
		}
		p.stop(child, grace)
		if killed := p.forget(r); killed || child.Signal() == syscall.SIGKILL || panicked != nil {
			continue
		}
		if exit := p.exit(r, child, stopping); exit.Panic != "" {
			p.note(r, "ends: "+child.State())
			panicked = exit
		}
	}
	p.setPaused(false)
	for _, r := range stopped {
		if err := p.releaseLeases(ctx, r); err != nil {
			return err
		}
	}
	return panicked
}

// stop lets time flow, since a program may wait on its way out.
func (p *process) stop(child *proc.Process, grace time.Duration) {
	defer p.Time.Flow()()
	child.Stop(grace)
}

func (p *process) Kill(name string) {
	if name == "" && len(p.replicas) > 1 {
		name = p.Tap.Status().Leader
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, r := range p.replicas {
		if r.child != nil && (name == "" || name == r.name) {
			p.note(r, "is killed")
			r.killed = true
			r.child.Stop(0)
		}
	}
}

func (p *process) Pause() error {
	for _, r := range p.running() {
		r.child.Pause()
	}
	p.setPaused(true)
	return nil
}

func (p *process) Resume() error {
	for _, r := range p.running() {
		r.child.Resume()
	}
	p.setPaused(false)
	return nil
}

func (p *process) setPaused(paused bool) {
	if p.paused != paused {
		p.paused = paused
		p.Time.update(func() { p.Time.isPaused = paused })
	}
}

func (p *process) Elapsed() time.Duration { return p.now().Sub(p.began) }

func (p *process) Close() {
	grace := time.Duration(0)
	if counted, _ := os.ReadDir(p.command.CoverDir); len(counted) > 0 {
		// Go writes its counters only as a program exits.
		grace = shutdownGrace
	}
	for _, r := range p.running() {
		p.stop(r.child, grace)
		p.forget(r)
	}
	if p.published != nil {
		p.published.Close()
	}
	_ = os.RemoveAll(p.dir) // What cannot go now goes with the temporary root.
}

// supervise starts again what a fault killed, and reports a replica that ended by itself.
func (p *process) supervise(ctx context.Context) error {
	if time.Since(p.lookedForBreakpoint) >= breakpointPoll {
		if err := p.sitOutBreakpoints(ctx); err != nil {
			return err
		}
	}
	for _, r := range p.running() {
		if !r.child.Finished() {
			p.refreshVolumes(r)
			continue
		}
		child, led := r.child, p.Tap.Status().Leader == r.name
		child.Stop(0)
		exit, debugged := p.exit(r, child, false), r.debugged
		killed := p.forget(r)
		if err := p.releaseLeases(ctx, r); err != nil {
			return err
		}
		if led {
			if err := p.succeed(ctx, r); err != nil {
				return err
			}
		}
		if !killed {
			p.note(r, "ends: "+child.State())
			if debugged && (exit.Panic == "" || child.Signal() == syscall.SIGKILL) {
				return errEndedAfterBreakpoint
			}
			return exit
		}
		if err := p.Start(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (p *process) exit(r *replica, child *proc.Process, stopping bool) *Exit {
	exit := &Exit{State: child.State(), Output: child.Tail(), Stopping: stopping, TurnedAway: p.turnedAway()}
	// A wrapper script dies of our signal, whatever becomes of the program that it ran.
	obeyed := stopping && child.Signal() == syscall.SIGTERM
	if crash, ok := r.output.crash(child.ExitCode()); ok {
		crash.explain(exit)
	} else if child.Signal() != 0 && !obeyed {
		exit.Panic = child.State()
	}
	return exit
}

// forget drops a child that is gone, and says whether a fault killed it.
func (p *process) forget(r *replica) (killed bool) {
	p.Tap.Forget(r.name)
	p.mu.Lock()
	defer p.mu.Unlock()
	if r.box != nil {
		r.box.Close()
	}
	killed, r.child, r.box, r.killed, r.debugged = r.killed, nil, nil, false, false
	return killed
}

func (p *process) running() []*replica {
	var running []*replica
	for _, r := range p.replicas {
		if r.child != nil {
			running = append(running, r)
		}
	}
	return running
}

func (p *process) note(r *replica, what string) {
	who := "the controller"
	if len(p.replicas) > 1 {
		who = r.name
	}
	p.Recorder.Record(trace.Event{Type: trace.Lifecycle, Text: who + " " + what})
}
