package plan

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// FamilyTime is that of the runs in which days pass.
const FamilyTime = "time"

const (
	timePasses = "time passes"
	// changesInTime is how many changes of each sort are followed by days.
	changesInTime = 2
	// leastPolls is how often a request is made in a few quiet minutes to count as a poll.
	leastPolls = 2
	// afterTimeWithoutFaults is added to the rank of a run with one.
	afterTimeWithoutFaults = 100
	week                   = 7 * 24 * time.Hour
)

var (
	passTime = scenario.Step{PassTime: &scenario.PassTime{}}
	restart  = scenario.Step{Restart: &scenario.Stop{}}
)

func (e *Exploration) inTime(order string, rank int, given scenario.Objects, steps ...scenario.Step) Run {
	run := e.run(order, given, steps...)
	run.group, run.rank = FamilyTime, rank
	return run
}

// TimePasses returns the run in which days pass from the reference state, and those in which restarts have a part.
func (e *Exploration) TimePasses() (undisturbed Run, restarted []Run) {
	everyStop := scenario.Step{PassTime: &scenario.PassTime{For: metav1.Duration{Duration: week}, Restart: true}}
	return e.inTime(timePasses, 0, e.all(), passTime), []Run{
		e.inTime(timePasses+", with restarts", 1, e.all(), everyStop),
		e.inTime(timePasses+" after a restart", 2, e.all(), restart, passTime),
	}
}

// RestartBeforeRenewal returns the run with a restart when most of the time until a renewal has passed. The new process must wait only for the rest.
func (e *Exploration) RestartBeforeRenewal(renewsAfter time.Duration) Run {
	wait := renewsAfter / 4 * 3
	if wait = wait.Truncate(time.Minute); wait > 8*time.Hour {
		wait = wait.Truncate(time.Hour)
	}
	run := e.inTime(timePasses, 2, e.all(), scenario.Step{Wait: &metav1.Duration{Duration: wait}}, restart, passTime)
	run.Family, run.Fault = FamilyTime, "late restart"
	run.ID += "/" + run.Fault
	return run
}

// TimePassesAfter returns the run in which days pass after a change, if that is among the first of the likeliest sorts to set a timer.
func (e *Exploration) TimePassesAfter(change Run) (run Run, planned bool) {
	if !change.setsTimer() {
		return run, false
	}
	return e.ThenTimePasses(change), true
}

// ThenTimePasses returns the run in which days pass after any change.
func (e *Exploration) ThenTimePasses(change Run) Run {
	run := e.inTime(change.ID+"/"+timePasses, 3+change.rank, change.Spec.Given, append(slices.Clip(change.Spec.Steps), passTime)...)
	run.point = change.point
	return run
}

func (r Run) setsTimer() bool {
	return r.group == FamilyChanges && (r.change == updated || r.change == valuesChanged) && r.rank < changesInTime*int(sortsOfChange)
}

// TimerFaults returns the faults on the requests that are made while days pass, but for those that a known run makes too.
// A poll gets its faults in a run of minutes, and none here.
func TimerFaults(base Base, known ...Base) (runs []Run) {
	sweeper := Sweeper{Samples: true, onlyInTime: true, atRest: requestsAtRest(base)}
	for _, b := range append(known, base) {
		runs = slices.Concat(sweeper.Sweep(b, scenario.SweepError), sweeper.Sweep(b, scenario.SweepKill))
	}
	for i := range runs {
		// They take long, and so go last and are no part of the first round.
		runs[i].Family, runs[i].rank, runs[i].due, runs[i].target = FamilyTime, runs[i].rank+afterTimeWithoutFaults, result.Due{}, ""
		runs[i].point += " in " + base.ID
	}
	return runs
}

// requestsAtRest counts those of the minutes after the last step.
func requestsAtRest(base Base) map[chaos.Match]int {
	counts := map[chaos.Match]int{}
	for _, event := range base.Seen.Events {
		if event.Type == trace.Request && event.Step > len(base.Spec.Steps) {
			counts[matchOf(base.Seen, event)]++
		}
	}
	return counts
}
