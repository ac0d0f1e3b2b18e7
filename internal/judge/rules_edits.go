package judge

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// Warning is a warning Event about an object.
type Warning struct {
	Object          object.Key
	Reason, Message string
	// Step is the one before whose change it was first seen, or one more than the last.
	Step int
}

// Repeats reports whether two warnings say the same of one object.
func (w Warning) Repeats(other Warning) bool {
	return w.Object == other.Object && w.Reason == other.Reason && gist(w.Message) == gist(other.Message)
}

// specEdits returns the steps' changes to the specs of custom resources.
func (t *judged) specEdits() []trace.Input {
	return slices.DeleteFunc(t.stepInputs(), func(input trace.Input) bool { return !input.EditsSpec() || !t.isInput(input.Object) })
}

// byEdit confines a rule of history to runs that have edited a spec, and in which the server is not what holds the controller up.
func byEdit(covers func(comparison, state.Difference) bool) func(comparison, state.Difference) bool {
	return byHistory(func(c comparison, d state.Difference) bool {
		return c.once("edited", func() bool { return len(c.specEdits()) > 0 && len(c.newRefusals()) == 0 }) && covers(c, d)
	})
}

var saysNo = regexp.MustCompile(`(?i)immutab|(can ?not|can't|may not|must not|will not|won't) |not ?(allowed|supported|permitted|possible)|unsupported|` +
	`forbid|refus|reject|denied|disallow|prohibit|invalid|requires? ?(a )?(re-?creat|replac|manual)`)

// isOpenlyRefused holds where an object that worked has been changed once, and that has brought a condition or a warning
// Event which turns the change down. What was there before the change, or comes with a fresh create too, is no answer to it.
func (c comparison) isOpenlyRefused(state.Difference) bool {
	return c.once("refused", func() bool {
		edits := c.specEdits()
		if len(edits) == 0 {
			return false
		}
		last, before := edits[len(edits)-1], c.SetUp.State
		if len(c.Earlier) > 0 && last.Step == c.lastChange() {
			before = c.Earlier[len(c.Earlier)-1]
		}
		isBack := slices.ContainsFunc(edits[:len(edits)-1], func(earlier trace.Input) bool { return earlier.Object == last.Object })
		if isBack || c.Health.isUnhealthy(before.Objects[last.Object]) {
			return false
		}
		usual := slices.Concat(object.Conditions(c.want.Objects[last.Object]), object.Conditions(before.Objects[last.Object]))
		isRefusal := func(has object.Condition) bool {
			isSame := func(other object.Condition) bool {
				return has.String() == other.String() && gist(has.Message) == gist(other.Message)
			}
			return !slices.ContainsFunc(usual, isSame) && saysNo.MatchString(has.Type+" "+has.Reason+" "+has.Message)
		}
		return slices.ContainsFunc(object.Conditions(c.got.Objects[last.Object]), isRefusal) || slices.ContainsFunc(c.Warnings, func(w Warning) bool {
			isAnswer := w.Object == last.Object && w.Step > last.Step && !slices.ContainsFunc(c.goal.Baseline.Warnings, w.Repeats)
			return isAnswer && !isConflict.MatchString(w.Message) && (saysNo.MatchString(w.Reason+" "+w.Message) || namesAnEdit(w.Message, last))
		})
	})
}

func namesAnEdit(text string, input trace.Input) bool {
	return slices.ContainsFunc(input.Edits, func(edit object.Edit) bool {
		name, _, _ := strings.Cut(strings.TrimPrefix(edit.Field, "spec."), "[")
		return strings.Contains(strings.ToLower(text), strings.ToLower(name[strings.LastIndex(name, ".")+1:]))
	})
}

var endsInHash = regexp.MustCompile(`^(.+-)[a-z0-9]{8,}$`)

// isKeptData covers claims, but for one that has failed to grow; Secrets; what ran once; and earlier revisions of an object.
func (c comparison) isKeptData(d state.Difference) bool {
	key := d.Object
	switch {
	case key.IsCore("PersistentVolumeClaim"), key.IsKind("StatefulSet.apps") && strings.HasPrefix(d.Field, "spec.volumeClaimTemplates"):
		return (d.Field != "" || d.Extra()) && !isTooSmall(d)
	case d.Field != "":
		return key.IsCore("Secret") && strings.HasPrefix(d.Field, "data.") && d.Field == d.Whole() && d.Extra() && !c.isStaleCopy(d)
	case !d.Extra():
		return false
	}
	stem := endsInHash.FindStringSubmatch(key.Name)
	isKept := key.IsCore("Secret") || key.IsKind("Job.batch") || d.Course == state.Superseded
	return isKept || stem != nil && slices.ContainsFunc(c.want.Keys(), func(other object.Key) bool {
		return other.GroupKind() == key.GroupKind() && len(other.Name) == len(key.Name) && strings.HasPrefix(other.Name, stem[1])
	})
}

func isTooSmall(d state.Difference) bool {
	got, gotErr := resource.ParseQuantity(d.Got)
	want, wantErr := resource.ParseQuantity(d.Want)
	return d.Object.IsCore("PersistentVolumeClaim") && strings.HasSuffix(d.Field, ".storage") && gotErr == nil && wantErr == nil && got.Cmp(want) < 0
}

func (c comparison) isZeroValue(d state.Difference) bool {
	return !d.Object.IsBuiltIn() && strings.HasPrefix(d.Field, "spec.") && (d.Missing() || d.Extra()) && slices.Contains([]string{"false", "0", "0s", `""`}, d.Want+d.Got) && c.isInput(d.Object)
}

// isUnsetReplicas covers the size of a workload that keeps the number which a spec has ceased to give.
func (c comparison) isUnsetReplicas(d state.Difference) bool {
	return d.Object.IsWorkload() && d.Field == "spec.replicas" && slices.ContainsFunc(c.specEdits(), func(input trace.Input) bool {
		return slices.ContainsFunc(input.Edits, func(edit object.Edit) bool { return edit.Old == d.Got && edit.New == "" })
	})
}

// wasInTheWay reports whether an input has the name of an object that the controller makes in the baseline.
func (t *judged) wasInTheWay(key object.Key) bool {
	baseline := t.goal.Baseline
	return baseline != nil && t.isInput(key) && !baseline.isInput(key) && baseline.Truth().Objects[key] != nil
}
