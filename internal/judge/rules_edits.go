package judge

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// Warning is a warning Event about an object.
type Warning struct {
	Object          object.Key
	Reason, Message string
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

var (
	saysNo = regexp.MustCompile(`(?i)immutab|(can ?not|can't|may not|must not|will not|won't) |not ?(allowed|supported|permitted|possible)|unsupported|` +
		`forbid|refus|reject|denied|disallow|prohibit|invalid|requires? ?(a )?(re-?creat|replac|manual)`)
	isConflict = regexp.MustCompile(`has been modified|already exists|context canceled`)
)

// isOpenlyRefused holds where an object that worked has been changed once, and has a condition or a warning Event that turns the change down.
func (c comparison) isOpenlyRefused(state.Difference) bool {
	return c.once("refused", func() bool {
		edits := c.specEdits()
		last := edits[len(edits)-1]
		isBack := slices.ContainsFunc(edits[:len(edits)-1], func(earlier trace.Input) bool { return earlier.Object == last.Object })
		if isBack || c.health().isUnhealthy(c.SetUp.State.Objects[last.Object]) {
			return false
		}
		usual := object.Conditions(c.want.Objects[last.Object])
		return slices.ContainsFunc(object.Conditions(c.got.Objects[last.Object]), func(has object.Condition) bool {
			return !slices.Contains(usual, has) && saysNo.MatchString(has.Type+" "+has.Reason+" "+has.Message)
		}) || slices.ContainsFunc(c.Warnings, func(w Warning) bool {
			return w.Object == last.Object && !isConflict.MatchString(w.Message) && (saysNo.MatchString(w.Reason+" "+w.Message) || namesAnEdit(w.Message, last))
		})
	})
}

func namesAnEdit(text string, input trace.Input) bool {
	return slices.ContainsFunc(input.Edits, func(edit object.Edit) bool {
		name, _, _ := strings.Cut(strings.TrimPrefix(edit.Field, "spec."), "[")
		return strings.Contains(strings.ToLower(text), strings.ToLower(name[strings.LastIndex(name, ".")+1:]))
	})
}

// followsReadOnce holds where every edited field is described as read once, and otherwise only for a stale copy of one that is.
func (c comparison) followsReadOnce(d state.Difference) bool {
	all, copied := true, false
	for _, input := range c.specEdits() {
		for _, edit := range input.Edits {
			isReadOnce := c.once("read once "+input.Object.Kind+edit.Field, func() bool { return c.isReadOnce(c.got.Objects[input.Object], edit.Field) })
			all, copied = all && isReadOnce, copied || isReadOnce && edit.Old == d.Got && edit.New == d.Want
		}
	}
	return all || copied
}

func (t *judged) isReadOnce(obj *unstructured.Unstructured, field string) bool {
	for _, crd := range t.spec.CRDs {
		if obj == nil {
			break
		}
		for name, schema := range object.SchemasAlong(object.SchemaOf(crd.Unstructured, obj), field) {
			if name != "spec" && object.SaysReadOnce(name, object.Field[string](schema, "description")) {
				return true
			}
		}
	}
	return false
}

var endsInHash = regexp.MustCompile(`^(.+-)[a-z0-9]{8,}$`)

// isKeptData covers claims, but for one that has failed to grow; Secrets; what ran once; and earlier revisions of an object that is named by a hash.
func (c comparison) isKeptData(d state.Difference) bool {
	key := d.Object
	switch {
	case key.IsCore("PersistentVolumeClaim"), key.IsKind("StatefulSet.apps") && strings.HasPrefix(d.Field, "spec.volumeClaimTemplates"):
		return (d.Field != "" || d.Extra()) && !isTooSmall(d)
	case d.Field != "":
		return key.IsCore("Secret") && strings.HasPrefix(d.Field, "data.") && d.Extra() && !c.isStaleCopy(d)
	case !d.Extra():
		return false
	}
	stem := endsInHash.FindStringSubmatch(key.Name)
	return key.IsCore("Secret") || key.IsKind("Job.batch") || stem != nil && slices.ContainsFunc(c.want.Keys(), func(other object.Key) bool {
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

// lostItsTwin reports whether an input has been deleted, and another of its kind with the same spec is left.
func (c comparison) lostItsTwin() bool {
	return c.once("twin", func() bool {
		gone := c.goneInputs()
		return slices.ContainsFunc(c.Lives, func(life object.Change) bool {
			return life.New == nil && slices.Contains(gone, life.Key()) && !life.Key().IsBuiltIn() && life.Old.Object["spec"] != nil &&
				slices.ContainsFunc(c.got.Keys(), func(key object.Key) bool {
					return key.GroupKind() == life.Key().GroupKind() && c.isInput(key) && reflect.DeepEqual(c.got.Objects[key].Object["spec"], life.Old.Object["spec"])
				})
		})
	})
}

// wasInTheWay reports whether an input has the name of an object that the controller makes in the baseline.
func (t *judged) wasInTheWay(key object.Key) bool {
	baseline := t.goal.Baseline
	return baseline != nil && t.isInput(key) && !baseline.isInput(key) && baseline.Truth().Objects[key] != nil
}
