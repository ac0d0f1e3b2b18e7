package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// Sweeper derives faulted runs from unfaulted ones. It tries each distinct point once, whichever run shows it first.
type Sweeper struct {
	// Samples says to strike the requests for only a few of the objects of a kind, where a step has many, and to leave out equal faults.
	Samples bool
	// KeepsEqual says to plan those all the same, for a user who asks for one by its ID.
	KeepsEqual bool
	// onlyInTime says to strike only while days pass.
	onlyInTime bool
	// atRest, if set, counts requests to tell the polls, which are not struck.
	atRest  map[chaos.Match]int
	tried   map[string]bool
	sampled map[string]bool
}

// Base is an unfaulted run and what it showed.
type Base struct {
	Run
	Seen *trace.Recording
}

// Sweep returns the runs of one family of faults.
func (s *Sweeper) Sweep(base Base, family scenario.Sweep) []Run {
	var runs []Run
	steps := base.Spec.Steps
	add := func(fault string, faulted []scenario.Step) {
		runs = append(runs, Derive(base.Run, string(family), fault, faulted))
	}
	switch family {
	case scenario.SweepRestart:
		for i, step := range steps {
			if changesInputs(step) && isRunning(steps[:i]) {
				add(fmt.Sprintf("restart after step %d", i+1), insert(steps, i+1, scenario.Step{Restart: &scenario.Stop{Kill: true}}))
			}
		}
	case scenario.SweepDown:
		for i, step := range steps {
			if changesInputs(step) && isRunning(steps[:i]) {
				add(fmt.Sprintf("down during step %d", i+1), WhileDown(steps, i, i+1))
			}
		}
	default:
		for _, p := range s.untried(s.points(base, family)) {
			add(p.describe(len(steps)), p.strike(steps))
			run := &runs[len(runs)-1]
			run.point, run.target, run.rank = p.identity, p.target(), p.rank()
			run.due = p.due(base.Scenario)
		}
	}
	return runs
}

// untried returns those of a base's points that are new. Only a kill in the same base stands for another, since bases differ in their states.
func (s *Sweeper) untried(points []point) (fresh []point) {
	if s.tried == nil {
		s.tried = map[string]bool{}
	}
	struck := map[int]bool{}
	for _, p := range points {
		if s.tried[p.identity] {
			continue
		}
		s.tried[p.identity] = true
		isEqual := p.fault.Type == chaos.KillBefore && struck[p.follows]
		if p.idleWrite != "" {
			// A kill beside a write that changes nothing is one beside the nearest that does.
			isEqual, s.tried[p.idleWrite] = p.fault.Type != chaos.Error || s.tried[p.idleWrite], s.tried[p.idleWrite] || p.fault.Type == chaos.Error
		}
		if isEqual && s.Samples && !s.KeepsEqual {
			continue
		}
		if p.fault.Type == chaos.KillAfter {
			struck[p.event] = true
		}
		fresh = append(fresh, p)
	}
	return fresh
}

// SampledKinds lists the kinds of which only some objects' requests were struck.
func (s *Sweeper) SampledKinds() []string { return slices.Sorted(maps.Keys(s.sampled)) }

// Derive returns base with faulted steps, to be compared with its own.
func Derive(base Run, family, fault string, steps []scenario.Step) Run {
	run := base
	run.ID, run.Family, run.Fault = base.ID+"/"+fault, family, fault
	run.Derived, run.Patient, run.Leaves, run.SharesExpectations = true, false, nil, true
	run.Spec.Steps, run.Spec.Baseline, run.target, run.due, run.leads = steps, nil, "", result.Due{}, false
	if !base.Spec.Compare.HistoryDependent {
		run.Spec.Baseline = &scenario.Baseline{Given: base.Spec.Given, Steps: base.Spec.Steps}
	}
	return run
}

// WhileDown returns the steps with the controller stopped over steps[from:to].
func WhileDown(steps []scenario.Step, from, to int) []scenario.Step {
	return insert(insert(steps, to, scenario.Step{Start: &scenario.Empty{}}), from, scenario.Step{Stop: &scenario.Stop{}})
}

// point is a place at which a fault can strike.
type point struct {
	// step is the number of the step during which it strikes. 0 stands for a start of the controller, and one past the last for its timers.
	step  int
	fault chaos.Fault
	// identity is equal for points that test the same code.
	identity string
	// isInTime says that its step lets days pass.
	isInTime bool
	// event is its number in the trace. follows is that of the write before, if nothing has happened since.
	event, follows int
	// idleWrite is set for a write that changed nothing. It is equal for those whose failure would hold up the same work.
	idleWrite string
}

// target is equal for the faults on one write, on the reads of one kind, and on one kind's watch.
func (p point) target() string {
	match := p.fault.Match
	switch {
	case !p.fault.Type.OnRequest():
		return "watch " + match.Kind
	case p.onRead():
		return fmt.Sprint("read ", match.Kind, match.From)
	}
	match.Nth = 0
	return fmt.Sprint(match)
}

// due is equal for the faults of one type on one write, and zero for all others.
func (p point) due(scenarioName string) result.Due {
	if !p.fault.Type.OnRequest() || p.onRead() {
		return result.Due{}
	}
	p.fault.Match.Nth = 0
	if scenarioName == ExploreName {
		return result.Due{Part: result.DueFault, What: p.fault.String()}
	}
	return result.Due{Part: result.DueFault, What: p.fault.String() + " in " + scenarioName}
}

func (p point) onRead() bool { return p.fault.Type == chaos.Lookup || p.fault.Match.Verb == "list" }

// rank puts first what leaves work half done: a failed write before a failed read, and a kill after a write before one ahead of it.
func (p point) rank() int {
	switch {
	case p.step == 0:
		return 2
	case p.onRead(), p.fault.Type == chaos.KillBefore:
		return 1
	}
	return 0
}

func (p point) describe(steps int) string {
	switch {
	case p.step == 0:
		return p.fault.String() + " at a restart"
	case p.step > steps:
		return p.fault.String() + " by a timer"
	case steps == 1 || p.isInTime:
		return p.fault.String()
	}
	return fmt.Sprintf("%s from step %d", p.fault, p.step)
}

// strike arms the fault before its step, and heals it before anything is expected.
func (p point) strike(steps []scenario.Step) []scenario.Step {
	p.fault.Optional = true
	arm := scenario.Step{Fault: &p.fault}
	if p.step == 0 {
		return insert(steps, len(steps), arm, scenario.Step{Restart: &scenario.Stop{}})
	}
	if p.step > len(steps) {
		return insert(steps, len(steps), arm)
	}
	end := p.step
	for p.fault.Type != chaos.Lookup && end < len(steps) && steps[end].Expect == nil {
		end++
	}
	if end < len(steps) {
		steps = insert(steps, end, scenario.Step{Heal: &scenario.Heal{}})
	}
	return insert(steps, p.step-1, arm)
}

func insert(steps []scenario.Step, at int, added ...scenario.Step) []scenario.Step {
	return slices.Concat(steps[:at], added, steps[at:])
}

func changesInputs(step scenario.Step) bool { return len(touches(step)) > 0 }

func isRunning(after []scenario.Step) bool { return scenario.StateAfter(after) == scenario.Running }
