package judge

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/rights"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// persistent is how often in a row a request must fail to count as failing for good.
const persistent = 3

// refusal is a request that the server, and no fault, refused the last few times that it was made.
type refusal struct {
	trace.Event
	times int
}

func (r refusal) request() string {
	if r.External != "" {
		return fmt.Sprintf("%s %s of %s", r.Verb, r.Text, r.External)
	}
	return strings.TrimSuffix(fmt.Sprintf("%s %s/%s", r.Verb, r.Object, r.Subresource), "/")
}

func (r refusal) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%d on %s: %s", r.Code, r.request(), r.Message), ": ")
}

func (r refusal) cause() string {
	return fmt.Sprintf("%d %s %s%s", r.Code, r.Verb, r.Object.Kind, r.External)
}

// isDenial reports whether it is a role that refuses the request.
func (r refusal) isDenial() bool {
	_, denied := rights.Denied(r.Message)
	return denied
}

// isAnswer reports whether controllers make the request just to get this reply, as in "delete it if it is there".
func (r refusal) isAnswer() bool {
	return r.Code == http.StatusConflict || r.Code == http.StatusNotFound && r.Verb != "create"
}

// refusals lists the requests that are still refused at the end of the run, the gravest first.
func (o *Observation) refusals() []refusal {
	var lasting []refusal
	for _, e := range o.Events {
		// What a role refuses has a verdict of its own.
		if denial, denied := rights.Denied(e.Message); denied && slices.Contains(o.Users, denial.User) {
			continue
		}
		if e.Type != trace.Request || e.Injected || e.DryRun || e.Object.IsBookkeeping() || e.Origin != "" || o.PrecedesUpgrade(e) {
			continue
		}
		r := refusal{Event: e, times: 1}
		switch i := slices.IndexFunc(lasting, func(known refusal) bool { return known.request() == r.request() }); {
		case e.Succeeded():
			// A controller may get round a refusal by another verb, as by deleting what it cannot update.
			lasting = slices.DeleteFunc(lasting, func(known refusal) bool { return known.isSettledBy(r) })
		case e.Code < http.StatusBadRequest, !e.IsWrite() && e.Code != http.StatusForbidden:
		case i >= 0:
			r.times = lasting[i].times + 1
			lasting[i] = r
		default:
			lasting = append(lasting, r)
		}
	}
	gravity := func(r refusal) int { return map[bool]int{true: 2}[!r.isAnswer()] + map[bool]int{true: 1}[r.IsWrite()] }
	slices.SortStableFunc(lasting, func(a, b refusal) int { return gravity(b) - gravity(a) })
	return lasting
}

func (r refusal) isSettledBy(success refusal) bool {
	if r.request() == success.request() {
		return true
	}
	sameObject := r.Object == success.Object || r.Object.Name == "" && r.Object.GroupKind() == success.Object.GroupKind()
	return r.External == "" && r.IsWrite() && success.IsWrite() && sameObject && r.Subresource == success.Subresource && r.Code != http.StatusForbidden
}

// newRefusals lists the requests that are still refused after the restart, and that the baseline is not refused.
func (t *judged) newRefusals() []refusal {
	var usual []refusal
	if t.goal.Baseline != nil {
		usual = t.goal.Baseline.refusals()
	}
	return slices.DeleteFunc(t.refusals(), func(r refusal) bool {
		deletesNothing := r.Code == http.StatusNotFound && r.Verb == "delete"
		return r.At <= t.End.At || r.times < 2 || r.isAnswer() && r.times < persistent || deletesNothing ||
			slices.ContainsFunc(usual, func(u refusal) bool { return u.cause() == r.cause() })
	})
}

// keepsFailing tells of a request or an error that the controller repeats, and that the baseline lacks.
func (t *judged) keepsFailing() string {
	if refused := t.newRefusals(); len(refused) > 0 {
		return fmt.Sprintf("The controller keeps getting %s.", strings.TrimSuffix(refused[0].String(), "."))
	}
	if line := t.repeatedError(); line != "" && t.goal.Baseline != nil && t.goal.Baseline.repeatedError() == "" {
		return fmt.Sprintf("The controller keeps logging an error: %s.", strings.TrimSpace(line))
	}
	return ""
}

// wasRefused finds a write that the controller repeats in vain, although the state is right.
func (t *judged) wasRefused() []*Failure {
	var since time.Duration
	if len(t.Inputs) > 0 {
		since = t.Inputs[len(t.Inputs)-1].At
	}
	for _, r := range t.refusals() {
		goesOn := r.At > t.End.At || t.Settled.At == t.End.At && r.At >= since
		if !r.IsWrite() || r.isAnswer() || r.times < persistent || !goesOn {
			continue
		}
		f := &Failure{
			Class: result.Wedged, Trigger: t.triggerOf(r.Object), Object: r.Object, Proven: true,
			Effect: fmt.Sprintf("%s of %s is refused for ever", r.Verb, cmp.Or(r.Object.Kind, r.External)),
			cause:  cause{names: []string{"refused " + r.cause()}, broad: true},
			Story:  fmt.Sprintf("The controller keeps getting %s.", strings.TrimSuffix(r.String(), ".")),
			Hint:   "Whatever the reconcile does after that request is never done.",
		}
		f.rule(t.rule(ruleRefusedWrite))
		return []*Failure{f}
	}
	return nil
}
