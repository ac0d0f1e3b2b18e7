package judge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

type lives struct {
	created, deleted int
	last             *unstructured.Unstructured
}

func (t *judged) breached() []*Failure {
	if t.Breach == nil {
		return nil
	}
	key, rule := t.Breach.Object, t.Breach.Expectation.String()
	return []*Failure{{
		Class: result.Violation, Trigger: t.triggerOf(key), Effect: key.Kind + " breaks a never rule", Object: key, Proven: true,
		cause: cause{names: []string{"never " + rule}, broad: true},
		Story: sentences(fmt.Sprintf("%s broke a never rule, if only for a moment: %s.", key, rule), t.faultStory()),
	}}
}

// didHarm finds what a fault made the controller delete, although the end state hides it.
func (t *judged) didHarm() (failures []*Failure) {
	if t.goal.Baseline == nil || len(t.Fired) == 0 || t.Passage != nil || t.Upgrade != nil || t.Outage != nil || !t.baselineTookTheSameSteps() {
		return nil
	}
	faulted, unfaulted := t.countLives(t.Observation), t.countLives(t.goal.Baseline)
	for _, key := range slices.SortedFunc(maps.Keys(faulted), object.Key.Compare) {
		got, want := faulted[key], unfaulted[key]
		leftAlone := want.created > 0 && want.deleted == 0
		isDouble := strings.Contains(key.Name, "*") && got.deleted <= got.created-want.created && t.hasStep(losesReply)
		if !leftAlone || got.deleted == 0 || !t.goal.covers(key) || t.goal.Noise.Ignores(got.last, "") {
			continue
		}
		double := t.rule(ruleDoubleCreate)
		if isDouble && !double.fails() {
			t.verdict.SetAside[ruleDoubleCreate]++
			continue
		}
		if len(failures) == 0 {
			failures = append(failures, t.tellHarm(key, got, want))
		}
		f := failures[0]
		if isDouble {
			f.rule(double)
		}
		f.names, f.Compared = append(f.names, "history "+key.Kind), append(f.Compared, key)
	}
	return failures
}

func losesReply(step scenario.Step) bool {
	return step.Fault != nil && step.Fault.Type == chaos.LostReply
}

func (t *judged) tellHarm(key object.Key, got, want lives) *Failure {
	f := &Failure{
		Class: result.Violation, Trigger: t.triggerOf(key), Effect: key.Kind + " is deleted for no reason", Object: key,
		cause: cause{broad: true},
		Story: sentences(
			fmt.Sprintf("%s was created %s and deleted %s. The same steps with no fault create it %s and leave it alone, so the end state hides the harm.",
				key, times(got.created), times(got.deleted), times(want.created)),
			t.faultStory()),
		Hint: "Take neither a failed read nor a stale cache for proof that something is absent: confirm with a live read before creating or deleting.",
	}
	if t.failedUnlikelyLookup() {
		f.rule(t.rule(ruleCachedLookup))
	}
	return f
}

func (t *judged) countLives(seen *Observation) map[object.Key]lives {
	counts := map[object.Key]lives{}
	for _, change := range seen.Lives {
		// Pods have a check of their own, and what a stand-in issues follows from what is counted.
		if change.Latest().GetAnnotations()[object.IssuedFor] != "" || seen.End.State.Origin.RealWorkloads && (change.Key().IsCore("Pod") || state.IsByproduct(change.Latest())) {
			continue
		}
		alias := t.goal.Noise.Alias(change.Latest())
		count := counts[alias]
		if change.New == nil {
			count.deleted++
		} else {
			count.created++
		}
		count.last = change.Latest()
		counts[alias] = count
	}
	return counts
}

func times(n int) string {
	switch n {
	case 1:
		return "once"
	case 2:
		return "twice"
	}
	return fmt.Sprintf("%d times", n)
}
