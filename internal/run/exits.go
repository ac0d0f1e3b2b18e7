package run

import (
	"errors"
	"slices"
	"time"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/subject"
)

// account decides what an error from the subject means. It gives nil if the run can go on, as after an orderly exit during a fault.
func (r *run) account(err error) error {
	var exit *subject.Exit
	switch {
	case errors.Is(err, subject.ErrSilent), errors.Is(err, subject.ErrNoWebhookServer), errors.Is(err, subject.ErrNotReady) && !r.everRested:
		return &NotStarted{Reason: err.Error()}
	case errors.Is(err, subject.ErrNotReady):
		r.seen.Crashes = append(r.seen.Crashes, judge.Crash{Step: r.step, Output: err.Error(), StaysDown: true, Lasting: true})
		return r.breakDown()
	case !errors.As(err, &exit):
		return err
	case exit.PortInUse() && r.deployed == nil:
		return &NotStarted{Reason: exit.Error(), PortInUse: true}
	case exit.Panic == "" && r.faultExcusesExit():
		r.fallen = true
		return nil
	case !r.gotToWork(exit):
		return &NotStarted{Reason: exit.Error()}
	}
	crash := judge.Crash{Step: r.step, State: exit.State, Panic: exit.Panic, Site: exit.Site, Output: exit.Output, Stopping: exit.Stopping}
	crash.StartingUp = !exit.Stopping && r.faultExcusesExit() && r.startingSince != nil && !r.seen.Untapped && !r.triedToWrite(*r.startingSince)
	crash.AtLastRestart = r.seen.End.State.Objects != nil && r.startingSince != nil
	crash.Lasting = !crash.Stopping && !crash.StartingUp
	r.seen.Crashes = append(r.seen.Crashes, crash)
	if crash.Lasting {
		return r.breakDown()
	}
	r.fallen = r.fallen || crash.StartingUp
	return nil
}

func (r *run) faultExcusesExit() bool {
	return r.faults.LastFired().After(r.startedAt) || r.disturbedAt.After(r.startedAt) || r.wasPaused || r.awaitsCRD(r.startedAtStep)
}

// gotToWork tells a controller that crashed from a command that was never going to run.
func (r *run) gotToWork(exit *subject.Exit) bool {
	switch {
	case r.everRested || r.faultExcusesExit():
		return true
	case r.seen.Untapped:
		// Until it has led or rested, nothing tells its work from that of the cluster's own controllers.
		return exit.Led
	}
	answered := slices.ContainsFunc(r.recorder.Events(), func(e trace.Event) bool { return e.Type == trace.Request && e.Succeeded() })
	return r.triedToWrite(0) || answered && (exit.Panic != "" || r.KnownToStart)
}

func (r *run) triedToWrite(since time.Duration) bool {
	return slices.ContainsFunc(r.recorder.Events(), func(e trace.Event) bool { return e.At >= since && e.IsWrite() && !e.Object.IsBookkeeping() })
}

// noticeRecoveredPanics adds the panics that controller-runtime or client-go caught and logged.
func (r *run) noticeRecoveredPanics() {
	var lasting []subject.RecoveredPanic
	if end := slices.IndexFunc(r.seen.Events, func(e trace.Event) bool { return e.At > r.seen.End.At }); end >= 0 {
		lasting = subject.RecoveredPanics(r.seen.Events[end:])
	}
	for _, p := range subject.RecoveredPanics(r.seen.Events) {
		// A handler may log a panic and then let it end the process.
		endedIt := func(c judge.Crash) bool {
			return !c.Recovered && (p.Site != "" && p.Site == c.Site || p.Site == "" && p.Step == c.Step)
		}
		if slices.ContainsFunc(r.seen.Crashes, endedIt) {
			continue
		}
		r.seen.Crashes = append(r.seen.Crashes, judge.Crash{
			Step: p.Step, Panic: p.Message, Site: p.Site, Output: p.Output, Recovered: true,
			Lasting: slices.ContainsFunc(lasting, func(again subject.RecoveredPanic) bool { return again.Site == p.Site }),
		})
	}
}
