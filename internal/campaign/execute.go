package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/run"
)

// longQuiet is the subject.quiet beyond which a run spends most of its time waiting.
const longQuiet = 500 * time.Millisecond

var errServerDied = errors.New("the API server died during the run, and was replaced")

// knowledge is what the runs of one scenario have shown of the controller.
type knowledge struct {
	noise state.Noise
	// repeated says that noise has been learnt from a pair of runs.
	repeated bool
	// movesLate says that the controller has gone on after seeming idle, so that a quick baseline may be unfinished.
	movesLate bool
	// putsOff is by how long it did in the first run that took all its steps. Later ones have faults, and end in no fixed order.
	putsOff time.Duration
	// passing is the trace of a run that passed.
	passing []trace.Event
	passes  int
	steady  run.Steady
	// shared is nil unless it has live clusters. debts says by family how little screening has paid.
	shared  *run.Shared
	debts   map[string]int
	started bool
	// completed says that some run has taken all its steps.
	completed bool
	// notStarted is set while the controller has only ever failed to start.
	notStarted error
}

// withKnowledge reads or changes what is known of a scenario.
func (c *campaign) withKnowledge(name string, use func(*knowledge)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.scenarios[name] == nil {
		c.scenarios[name] = &knowledge{debts: map[string]int{}}
	}
	use(c.scenarios[name])
}

func (c *campaign) noise(name string, spec scenario.Spec) (noise state.Noise) {
	c.withKnowledge(name, func(k *knowledge) { noise = k.noise })
	return noise.Ignoring(spec.Compare.Ignore)
}

// effective fills in the deadline that a flag gives.
func (c *campaign) effective(spec scenario.Spec) scenario.Spec {
	if c.exploration == nil || spec.Within.Duration == 0 {
		spec.Within.Duration = cmp.Or(c.Within, spec.Within.Duration)
	}
	return spec
}

// request is one execution of a spec.
type request struct {
	run.Options
	// planned says that it is a run of the plan, which yields to the others and to the budget.
	planned bool
	// takesTurns says that it waits in line with those.
	takesTurns bool
	// repeats says that it is the repeat of a failure.
	repeats bool
	// startsEarlier says that it is the repeat of a baseline, and teachesNothing that no other run is to be judged by what it shows.
	startsEarlier, teachesNothing bool
	// shownAs is the ID under which it is followed, if runs are.
	shownAs string
	// trusts, if set, has the run made live. It says whether what that showed leaves the cluster fit for the next.
	trusts func(*judge.Observation) bool
}

func (r request) priority() priority {
	switch {
	case r.repeats:
		return immediate
	case r.planned, r.takesTurns:
		return ordinary
	}
	return urgent
}

// yields reports whether the deadline of the budget ends it, since no verdict and no person waits for it.
func (r request) yields() bool {
	return (r.planned || r.Pace == run.Hurried || r.teachesNothing) && r.Hold == nil && r.Ask == nil
}

// execute executes a spec on a server of its own, and learns from it. A restart takes time, in which a timer may be due
// anyway. So what rests on one at a stop has to show at a slightly later stop too.
func (c *campaign) execute(ctx context.Context, name string, spec scenario.Spec, req request) (*judge.Observation, error) {
	seen, err := c.executeAtLeastOnce(ctx, name, spec, req)
	if err != nil || !seen.RestsOnRestart() {
		return seen, err
	}
	req.StopsLater, req.planned, req.shownAs = laterStops, false, ""
	again, err := c.executeAtLeastOnce(ctx, name, spec, req)
	if err != nil || again.End.At > seen.End.At+judge.Leeway || again.Completed() {
		return again, err
	}
	return seen, nil
}

// executeAtLeastOnce tries again where the harness or the machine has failed.
func (c *campaign) executeAtLeastOnce(ctx context.Context, name string, spec scenario.Spec, req request) (*judge.Observation, error) {
	if req.Launcher == nil {
		req.Launcher = c.Launcher
	}
	if err := run.Supports(req.Launcher, c.Pool.Site(), spec); err != nil {
		return nil, err
	}
	if port := run.FixedWebhookPort(c.Launcher, spec); port != 0 && c.gate.narrow() && c.Manual == nil {
		c.warn(fmt.Sprintf("Runs go one at a time, because every controller serves its webhooks on port %d. Pass {webhookPort} to the flag that sets it to run them side by side.", port))
	}
	if c.Follow != nil && req.shownAs != "" {
		var end func()
		req.Listen, end = c.follow(req.shownAs)
		defer end()
	}
	if req.yields() {
		var release func()
		ctx, release = c.budget.bound(ctx)
		defer release()
	}
	for retried := false; ; {
		seen, alone, err := c.executeOnce(ctx, name, spec, req)
		var notStarted *run.NotStarted
		switch {
		case err == nil:
			c.withKnowledge(name, func(k *knowledge) {
				// What keeps changing under an invented value that fails is no noise in other runs.
				if c.untested.learn(seen); req.Glance == 0 && !req.teachesNothing && !seen.Live {
					k.learn(seen)
				}
			})
		case ctx.Err() != nil:
			err = context.Cause(ctx)
		case errors.Is(err, errOverBudget), errors.Is(err, run.ErrHeld), run.BlamesSteps(err), req.trusts != nil:
		case c.fallsBack(err):
			req.planned = false
			continue
		case !errors.As(err, &notStarted):
			// The harness or the machine has failed, which says nothing of the controller.
			if !retried {
				retried, req.planned = true, false
				continue
			}
		case notStarted.PortInUse && !alone:
			c.gate.narrow()
			c.warn("Runs go one at a time, because two controllers wanted the same port. Put {port} in each address that the controller listens on, as in 127.0.0.1:{port}, to run them side by side.")
			continue
		default:
			c.withKnowledge(name, func(k *knowledge) {
				if !k.started && !notStarted.IsPrevious {
					k.notStarted = err
				}
			})
		}
		return seen, err
	}
}

func (c *campaign) executeOnce(ctx context.Context, name string, spec scenario.Spec, req request) (seen *judge.Observation, alone bool, err error) {
	wait, leave, err := c.gate.enter(ctx, req.priority())
	if err != nil {
		return nil, false, err
	}
	defer leave()
	alone = c.gate.isNarrow()
	c.withKnowledge(name, func(k *knowledge) { err = k.notStarted })
	if req.planned && c.budget.isSpent() {
		err = errOverBudget
	}
	if err != nil {
		return nil, true, err
	}
	spec = c.effective(spec)
	options := req.Options
	options.Goal.Noise = c.noise(name, spec)
	c.setTimes(&options, spec, req.startsEarlier)
	c.withKnowledge(name, func(k *knowledge) { options.KnownToStart, options.PutsOff = k.started, k.putsOff })
	options.Experiments = c.Experiments
	options.Secrets = c.secrets.Add
	c.secrets.learn(spec)
	if req.planned && options.Pace == run.Normal {
		c.withKnowledge(name, func(k *knowledge) { options.Steady = &k.steady })
	}
	listener := req.Waiting
	options.Waiting = func(symptom string) {
		if !c.waitsFree() {
			wait()
		}
		if listener != nil {
			listener(symptom)
		}
	}
	if spec.Subject.Quiet.Duration > longQuiet {
		options.Waiting("")
	}
	if req.Options = options; req.trusts != nil {
		seen, err = c.runLive(ctx, name, spec, req)
	} else {
		seen, err = c.runCold(ctx, name, spec, req)
	}
	if err == nil {
		c.budget.count(seen.Took)
	}
	if err == nil && (!seen.Waited || seen.Virtual) {
		c.mu.Lock()
		c.pace.add(seen.Took)
		c.mu.Unlock()
	}
	if ctx.Err() != nil {
		return nil, alone, context.Cause(ctx)
	}
	return seen, alone, err
}

func (k *knowledge) learn(seen *judge.Observation) {
	k.started, k.notStarted = true, nil
	if !k.completed && seen.AtStep == 0 && seen.MovedAt > seen.ActedAt {
		k.putsOff = seen.MovedAt - seen.ActedAt
	}
	k.completed = k.completed || seen.AtStep == 0
	k.movesLate = k.movesLate || seen.MovedAt > 0 && !seen.Virtual
	k.noise = seen.Teach(k.noise)
}
