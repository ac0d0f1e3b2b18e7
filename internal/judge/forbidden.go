package judge

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/rights"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// retryPace is the longest pause between two of a work queue's first retries.
const retryPace = 500 * time.Millisecond

// Waiver is the experiment in which a controller is let do what its role refuses.
type Waiver struct {
	At time.Duration
	// Granted is what was let through, in order.
	Granted []rights.Denial
	// Revived says that the controller could not even run before, or its webhook admit anything, and now can.
	Revived bool
	// Unmet says that it had missed its goal, and Changes is what it has changed since.
	Unmet   bool
	Changes []state.Difference
}

// denial is a request that a role has refused, and has not allowed since.
type denial struct {
	trace.Event
	rights.Denial
	// insisted says that the controller did not take no for an answer.
	insisted bool
	inARow   int
}

// denials lists what the roles refused before any waiver.
func (o *Observation) denials(events []trace.Event) (all []denial) {
	for _, e := range events {
		if o.Waiver != nil && e.At >= o.Waiver.At {
			break
		}
		same := slices.IndexFunc(all, func(d denial) bool {
			return d.Actor == e.Actor && d.Verb == e.Verb && d.Object == e.Object && d.Subresource == e.Subresource
		})
		switch {
		case o.PrecedesUpgrade(e):
		case e.Type == trace.Watch:
			// What follows an event may be a new reconcile, and no retry.
			for i := range all {
				all[i].inARow = 0
			}
		case e.Succeeded() && same >= 0:
			all = slices.Delete(all, same, same+1)
		case e.Code == http.StatusForbidden && !e.Injected && (e.Actor == trace.ByController || !e.Actor.IsBuiltIn()):
			denied, is := rights.Denied(e.Message)
			if !is || !slices.Contains(o.Users, denied.User) {
				continue
			}
			if same < 0 {
				same, all = len(all), append(all, denial{})
			}
			d := &all[same]
			if d.inARow++; e.At-d.At > retryPace {
				d.inARow = 1
			}
			d.Event, d.Denial = e, denied
			// An informer never gives up, and neither does a candidate for a Lease.
			d.insisted = d.insisted || d.inARow >= persistent || e.Verb == "watch" || e.FillsCache || e.Object.IsBookkeeping()
		}
	}
	return all
}

// IsDenied reports whether a role has refused anything in the events so far, and whether the controller insisted on that.
func (o *Observation) IsDenied(events []trace.Event) (denied, insisted bool) {
	all := o.denials(events)
	return len(all) > 0, slices.ContainsFunc(all, func(d denial) bool { return d.insisted })
}

// isForbidden reports whether the waiver has shown that a denial kept the controller from its work.
func (o *Observation) isForbidden() bool {
	if o.Waiver == nil {
		return false
	}
	all := o.denials(o.Events)
	// With lists alone a cache fills, so the state is right, but each change arrives only with the informer's next try.
	cannotFollow := slices.ContainsFunc(all, func(d denial) bool {
		return d.Verb == "watch" && !slices.ContainsFunc(all, func(list denial) bool { return list.Verb == "list" && list.Object == d.Object })
	})
	isStuck := o.Waiver.Unmet || slices.ContainsFunc(all, func(d denial) bool { return d.insisted }) ||
		!slices.ContainsFunc(o.Events, func(e trace.Event) bool { return e.At < o.Waiver.At && e.IsWrite() && e.Succeeded() }) ||
		slices.ContainsFunc(o.Waiver.Changes, func(d state.Difference) bool { return IsProgress(d) || d.Field == state.Terminating })
	return o.Waiver.Revived || cannotFollow || len(o.Waiver.Changes) > 0 && isStuck
}

// checkRBAC reports the permissions that the controller lacks.
func (t *judged) checkRBAC() (failures []*Failure) {
	if denials := t.denials(t.Events); t.Waiver != nil && len(denials) > 0 && (t.isForbidden() || len(t.Waiver.Changes) > 0) {
		failures = append(failures, t.tellDenials(denials))
	}
	if missing := t.MissingForOwners; len(missing) > 0 {
		f := &Failure{
			Class: result.Forbidden, Trigger: ownRole, Effect: missing[0].String() + " is missing for owner references", Proven: true,
			cause: cause{names: []string{"owners"}, broad: true},
			Story: "On a cluster with the admission plug-in OwnerReferencesPermissionEnforcement, such as OpenShift, the controller could not set its owner references. " +
				"Add to its role's rules: " + rights.YAML(missing) + ".",
		}
		f.rule(t.rule(ruleOwnerPermission))
		failures = append(failures, f)
	}
	return failures
}

func (t *judged) tellDenials(denials []denial) *Failure {
	// A probe that it shrugged off may stand beside the request that stopped it.
	if insisted := slices.DeleteFunc(slices.Clone(denials), func(d denial) bool { return !d.insisted }); len(insisted) > 0 {
		denials = insisted
	}
	first := slices.MinFunc(denials, func(a, b denial) int {
		return cmp.Or(compareFlags(a.Verb == "watch", b.Verb == "watch"), a.Rights[0].Compare(b.Rights[0]))
	})
	var missing, later []rights.Right
	for _, d := range denials {
		if d.User == first.User {
			missing = append(missing, d.Rights...)
		}
	}
	for _, d := range t.Waiver.Granted {
		wasDenied := slices.ContainsFunc(t.denials(t.Events), func(old denial) bool { return slices.Equal(old.Rights, d.Rights) })
		if d.User == first.User && !wasDenied {
			later = append(later, d.Rights...)
		}
	}
	who, place := "The controller", "at the cluster's scope"
	if first.Actor != trace.ByController {
		who = string(first.Actor)
	}
	if first.Namespace != "" {
		place = "in the namespace " + first.Namespace
	}
	f := &Failure{
		Class: result.Forbidden, Trigger: ownRole, Object: first.Object, Effect: first.Rights[0].String() + " is refused", cause: cause{broad: true},
		Hint: "Add the rule to the role that the project ships. With kubebuilder, add a +kubebuilder:rbac marker and run make manifests. " +
			"A self-contained replay file holds the old role, so give it --install to try the new one.",
	}
	if first.Actor != trace.ByController {
		f.Effect += " to " + who
	}
	for _, right := range slices.Concat(first.Rights[:1], rights.Sorted(missing)) {
		f.names = append(f.names, "forbidden "+right.String())
	}
	f.Story = sentences(
		fmt.Sprintf("%s runs as %s, which may not %s %s.", who, strings.TrimPrefix(first.User, "system:serviceaccount:"), first.Rights[0], place),
		t.effectOfWaiver(), "Add to its role's rules: "+rights.YAML(slices.Concat(missing, later))+".")
	if !t.isForbidden() {
		f.Proven = true
		f.rule(t.rule(ruleShruggedOff))
	}
	return f
}

func (t *judged) effectOfWaiver() string {
	switch changes := t.Waiver.Changes; {
	case t.Waiver.Revived:
		return "It cannot get to work without that, and does once it is let through."
	case len(changes) == 0:
		return "So it learns of a change only when it lists again, after a growing pause."
	default:
		var changed []object.Key
		for _, d := range changes {
			if !slices.Contains(changed, d.Alias) {
				changed = append(changed, d.Alias)
			}
		}
		text := strings.Trim(strings.ReplaceAll(fmt.Sprintf("%q", changed[:min(len(changed), maxFaultsTold)]), `" "`, ", "), `["]`)
		return "Once that is let through, it goes on and changes " + text + "."
	}
}
