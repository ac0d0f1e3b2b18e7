package run

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/subject"
)

// account decides what an error from the controller means. It gives nil if the run can go on, as after an orderly exit during a fault.
func (c *controller) account(err error) error {
	var exit *subject.Exit
	switch {
	case errors.Is(err, subject.ErrSilent), errors.Is(err, subject.ErrNoWebhookServer), errors.Is(err, subject.ErrNotReady) && !c.hasBeenIdle:
		return &NotStarted{Reason: err.Error(), IsPrevious: c.isPrevious()}
	case errors.Is(err, subject.ErrNotReady):
		c.seen.Crashes = append(c.seen.Crashes, judge.Crash{Step: c.step, Output: err.Error(), StaysDown: true, Lasting: true})
		return c.breakDown()
	case !errors.As(err, &exit):
		return err
	case exit.PortInUse() && c.deployment == nil:
		return &NotStarted{Reason: exit.Error(), PortInUse: true}
	case c.isPrevious() && !c.hasBeenIdle:
		return &NotStarted{Reason: exit.Error(), IsPrevious: true}
	case c.isPrevious(), exit.Panic == "" && c.faultExcusesExit():
		c.awaitRevival()
		return nil
	case !c.gotToWork(exit):
		return &NotStarted{Reason: exit.Error()}
	}
	crash := judge.Crash{Step: c.step, At: c.now(), State: exit.State, Panic: exit.Panic, Site: exit.Site, Output: exit.Output, Stopping: exit.Stopping}
	crash.StartingUp = !exit.Stopping && c.faultExcusesExit() && c.startingSince != nil && !c.seen.Untapped && !c.triedToWrite(*c.startingSince)
	crash.AtLastRestart = c.seen.End.State.Objects != nil && c.startingSince != nil
	crash.Lasting = !crash.Stopping && !crash.StartingUp
	c.seen.Crashes = append(c.seen.Crashes, crash)
	if crash.Lasting {
		return c.breakDown()
	}
	if crash.StartingUp {
		c.awaitRevival()
	}
	return nil
}

func (c *controller) awaitRevival() {
	if c.status != stopped {
		c.status = exited
	}
}

func (c *controller) faultExcusesExit() bool {
	return c.faults.LastFired().After(c.startedAt) || c.disturbedAt.After(c.startedAt) || c.awaitsCRD(c.startedAtStep)
}

// awaitsCRD reports whether a step since the given one installs a CRD.
func (c *controller) awaitsCRD(since int) bool {
	return slices.ContainsFunc(c.spec.Steps[min(since, len(c.spec.Steps)):], scenario.Step.InstallsCRD)
}

// gotToWork tells a controller that crashed from a command that was never going to run.
func (c *controller) gotToWork(exit *subject.Exit) bool {
	switch {
	case c.hasBeenIdle || c.faultExcusesExit():
		return true
	case c.seen.Untapped:
		// Until it has led or been idle, nothing tells its work from that of the cluster's own controllers.
		return exit.Led
	}
	answered := slices.ContainsFunc(c.recorder.Events(), func(e trace.Event) bool { return e.Type == trace.Request && e.Succeeded() })
	return c.triedToWrite(0) || answered && (exit.Panic != "" || c.KnownToStart)
}

func (c *controller) triedToWrite(since time.Duration) bool {
	return slices.ContainsFunc(c.recorder.Events(), func(e trace.Event) bool { return e.At >= since && e.IsWrite() && !e.Object.IsBookkeeping() })
}

// shutdown is the time from a SIGTERM to the end of the controller.
type shutdown struct{ asked, ended time.Duration }

// noticeRecoveredPanics adds the panics that controller-runtime or client-go caught and logged.
func (c *controller) noticeRecoveredPanics() {
	var lasting []subject.RecoveredPanic
	output := slices.DeleteFunc(slices.Clone(c.seen.Events), func(e trace.Event) bool { return !e.IsOwnOutput() || c.isPrevious() || c.seen.PrecedesUpgrade(e) })
	if end := slices.IndexFunc(output, func(e trace.Event) bool { return e.At > c.seen.End.At }); end >= 0 {
		lasting = subject.RecoveredPanics(output[end:])
	}
	for _, p := range subject.RecoveredPanics(output) {
		// A handler may log a panic and then let it end the process. The end of a container may be noticed a step later.
		endedIt := func(crash judge.Crash) bool {
			return !crash.Recovered && (p.Site != "" && p.Site == crash.Site || p.Site == "" && (p.Step == crash.Step || strings.HasPrefix(crash.Panic, p.Message)))
		}
		if slices.ContainsFunc(c.seen.Crashes, endedIt) {
			continue
		}
		stopping := slices.ContainsFunc(c.shutdowns, func(s shutdown) bool { return s.asked <= p.At && p.At <= s.ended })
		c.seen.Crashes = append(c.seen.Crashes, judge.Crash{
			Step: p.Step, At: p.At, Panic: p.Message, Site: p.Site, Output: p.Output, Recovered: true, Stopping: stopping,
			Lasting: !stopping && slices.ContainsFunc(lasting, func(again subject.RecoveredPanic) bool { return again.Site == p.Site }),
		})
	}
}
