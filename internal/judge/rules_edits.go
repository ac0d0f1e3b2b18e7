package judge

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
)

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
	isKept := key.IsCore("Secret") || key.IsKind("Job.batch") || hasFinished(c.got.Objects[key]) || d.Course == state.Superseded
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
	return !d.Object.IsBuiltIn() && object.IsInSpec(d.Field) && (d.Missing() || d.Extra()) && slices.Contains([]string{"false", "0", "0s", `""`}, d.Want+d.Got) && c.isInput(d.Object)
}

func (c comparison) isOtherNotation(d state.Difference) bool {
	return !d.Object.IsBuiltIn() && object.IsInSpec(d.Field) && c.isInput(d.Object) && (isCanonicalOf(d.Got, d.Want) || isCanonicalOf(d.Want, d.Got))
}

// isCanonicalOf reports whether Go's types write a text so. Equal amounts are not enough: 1.10 and 1.1 may be versions.
func isCanonicalOf(written, text string) bool {
	size, sizeErr := resource.ParseQuantity(text)
	span, spanErr := time.ParseDuration(text)
	return sizeErr == nil && size.String() == written || spanErr == nil && span.String() == written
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
