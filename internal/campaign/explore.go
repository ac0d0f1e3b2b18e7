package campaign

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/object"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/redact"
	"github.com/reconverge/reconverge/internal/result"
	"github.com/reconverge/reconverge/internal/trace"
)

// Explore looks for bugs with nothing to go on but manifests. Its errors are those of [Run].
func Explore(ctx context.Context, exploration *plan.Exploration, options Options) (*result.Report, error) {
	return conduct(ctx, plan.ExploreName, options, func(ctx context.Context, c *campaign) {
		c.exploration = exploration
		reference := exploration.Reference()
		first := c.admit([]plan.Run{reference})
		var patient sync.WaitGroup
		defer patient.Wait()

		seen, err := c.observed(ctx, reference.Scenario, plan.Plain(reference.Spec), twice)
		patient.Go(func() { c.work(ctx, first) })
		if err == nil && seen.Completed() && !seen.Wrote() {
			// It may only be slow to begin.
			seen, err = c.observed(ctx, reference.Scenario, plan.Plain(reference.Spec), patiently)
		}
		switch {
		case err != nil:
			patient.Wait()
			c.giveUp(reference, first, err)
		case !seen.Completed():
			c.warn("Nothing more was explored, because the manifests fail in their given order. Mend that first.")
		case !seen.Wrote():
			patient.Wait()
			c.giveUp(reference, first, errors.New(explainSilence(seen)))
		default:
			c.exploreFrom(ctx, plan.Base{Run: reference, Seen: seen}, &patient)
			c.warnIfUnready(ctx, reference)
		}
	})
}

func (c *campaign) exploreFrom(ctx context.Context, reference plan.Base, patient *sync.WaitGroup) {
	e := c.exploration
	late := e.Late(reference.Seen)
	var ordering sync.WaitGroup
	orders := c.admit(slices.Concat(late, e.Orders(), e.Schedules(c.Schedules)))
	ordering.Go(func() { c.work(ctx, orders) })

	// Only the patient run can tell whether the quick ones saw all that the subject creates.
	patient.Wait()
	if seen, _ := c.observed(ctx, reference.Scenario, plan.Plain(reference.Spec), twice); isUsable(seen) {
		reference.Seen = seen
	}
	changes := e.Changes(reference.Seen, c.noise(reference.Scenario, reference.Spec))
	c.work(ctx, c.admit(changes))
	ordering.Wait()

	var faulted []plan.Run
	changed := c.bases(ctx, changes)
	bases := slices.Concat(c.bases(ctx, []plan.Run{reference.Run}), c.bases(ctx, late), changed)
	sweeper := plan.Sweeper{Noise: c.noise(reference.Scenario, reference.Spec)}
	for _, base := range changed {
		faulted = append(faulted, plan.Unseen(base)...)
	}
	if c.Launcher.Traits().Untapped {
		c.warn("Errors, kills around writes, stale watches and late CRDs were not explored: they need the tap, and so a subject that runs as a process.")
		faulted = append(faulted, sweeper.Sweep(reference, scenario.SweepRestart)...)
	}
	for _, family := range []scenario.Sweep{scenario.SweepError, scenario.SweepKill, scenario.SweepHold} {
		for _, base := range bases {
			faulted = append(faulted, sweeper.Sweep(base, family)...)
		}
	}
	if c.overBudget() {
		c.warn("The budget ran out before the faults were planned: no error, kill, stale watch or change while the subject is down was tried. More was left out than is listed.")
	}
	within := c.effective(reference.Scenario, reference.Spec).Within.Duration
	c.work(ctx, c.admit(slices.Concat(faulted, e.LateCRDs(reference.Seen, within))))
}

// bases returns those of the runs that converge without a fault, and so are worth trying with one.
func (c *campaign) bases(ctx context.Context, runs []plan.Run) []plan.Base {
	bases := make([]*plan.Base, len(runs))
	for i, run := range runs {
		bases[i] = &plan.Base{Run: run}
	}
	inParallel(c.Jobs, bases, func(base *plan.Base) {
		if c.overBudget() {
			return
		}
		seen, _ := c.observed(ctx, base.Scenario, plan.Plain(base.Spec), once)
		goal, _ := c.goal(ctx, base.Run, once)
		if seen == nil {
			return
		}
		switch failure := judge.Judge(base.Spec, seen, goal); {
		case failure == nil:
			base.Seen = seen
		case failure.Doubt != "" && isClean(seen, goal.Noise):
			// Its end state depends on history, so a subject that misses part of that may rightly end elsewhere.
			base.Seen, base.Spec.Compare.HistoryDependent = seen, true
		}
	})
	var converging []plan.Base
	for _, base := range bases {
		if base.Seen != nil {
			converging = append(converging, *base)
		}
	}
	return converging
}

// giveUp makes the reference run inconclusive, in whichever shard this is.
func (c *campaign) giveUp(reference plan.Run, admitted []*entry, err error) {
	if len(admitted) == 0 {
		admitted = []*entry{{Run: reference}}
		c.planned = append(c.planned, admitted...)
	}
	if admitted[0].group == nil {
		outcome, message := c.outcomeOf(reference, verdict{}, err)
		c.finish(admitted[0], outcome, message)
	}
}

// explainSilence says why a subject may have written nothing.
func explainSilence(seen *judge.Observation) string {
	var watched, refused []string
	overlap := false
	for _, e := range seen.Events {
		switch {
		case e.Verb == "watch":
			watched = append(watched, e.Object.Kind)
			overlap = overlap || slices.ContainsFunc(seen.Inputs, func(input judge.Input) bool { return input.Object.Kind == e.Object.Kind })
		case e.IsWrite():
			refused = append(refused, fmt.Sprintf("%d on %s %s", e.Code, e.Verb, e.Object))
		}
	}
	slices.Sort(watched)
	kinds := strings.Join(slices.Compact(watched), ", ")
	why := "It watches " + kinds + ". It may be limited to another namespace, wait for a label, a class or a CRD, or fail before its first write."
	switch {
	case seen.Untapped:
		why = "With no tap it cannot be seen what it watches, or whether the server refuses its requests."
	case len(refused) > 0:
		why = "The server refused its writes, as with " + refused[0] + "."
	case len(watched) == 0:
		why = "It watches nothing: it may be waiting for a CRD that is not installed, or have no controller set up."
	case !overlap:
		why = "It watches " + kinds + ", and the manifests hold none of those."
	}
	var output []string
	for _, e := range seen.Events {
		if e.Type == trace.Output && e.At <= seen.End.At {
			output = append(output, e.Text)
		}
	}
	const lastLines = 5
	if len(output) > 0 {
		why += " Its last output:\n" + strings.Join(output[max(0, len(output)-lastLines):], "\n")
	}
	return "the subject wrote nothing at all, so there is nothing to judge. " + why
}

func (c *campaign) warnIfUnready(ctx context.Context, reference plan.Run) {
	seen, _ := c.observed(ctx, reference.Scenario, plan.Plain(reference.Spec), once)
	if !isUsable(seen) {
		return
	}
	end := seen.Truth()
	for _, key := range judge.Unready(end) {
		c.warn(fmt.Sprintf("%s never becomes Ready in the reference run: it is %s. What the controller does beyond that point was not explored; add what it waits for to the manifests.",
			key, redact.Replacer(seen.Secrets).Replace(object.Summary(end.Objects[key]))))
	}
}
