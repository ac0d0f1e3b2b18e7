package judge

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// Health is the conditions that the user has named as healthy. Of other objects, it guesses from the wording.
type Health []scenario.KindCondition

var (
	failing = regexp.MustCompile(`Fail|Error`)
	// cannotWork is a reason that no waiting will remove.
	cannotWork = regexp.MustCompile(`Unreachable|Refused|Forbidden|Unauthorized|Invalid|Time(out|dOut)`)
	// busyType is a condition that tells of work under way, and of no result.
	busyType = regexp.MustCompile(`Progress|Reconciling|Initiali[sz]|Waiting|Provisioning|Creating|Updating|Issuing`)
)

// phaseFields are where operators that have no conditions say how far they are.
var phaseFields = []string{"phase", "state"}

// String gives the conditions as in "Ready=True of the kind Widget".
func (h Health) String() string {
	var texts []string
	for _, c := range h {
		text := strings.TrimSuffix(c.Type+"="+cmp.Or(c.Status, "True")+"/"+c.Reason, "/")
		texts = append(texts, strings.TrimSuffix(text+" of the kind "+c.Kind, " of the kind "))
	}
	return strings.Join(texts, " and ")
}

// IsWorse reports whether more objects are unhealthy in a than in b.
func (h Health) IsWorse(a, b state.State) bool { return len(h.unhealthyIn(a)) > len(h.unhealthyIn(b)) }

// Waits reports whether an object, which may be nil, has a way to say that it works, and does not.
func (h Health) Waits(obj *unstructured.Unstructured) bool {
	return obj != nil && h.tellsOfItself(obj) && !h.isHealthy(obj)
}

func (h Health) unhealthyIn(s state.State) []object.Key {
	return slices.DeleteFunc(s.Keys(), func(key object.Key) bool { return !h.isUnhealthy(s.Objects[key]) })
}

// isUnhealthy reports whether an object, which may be nil, says that it does not work.
func (h Health) isUnhealthy(obj *unstructured.Unstructured) bool {
	if obj == nil {
		return false
	}
	if named := h.namedFor(obj); len(named) > 0 {
		return slices.ContainsFunc(named, func(c scenario.KindCondition) bool { return !hasCondition(obj, c) })
	}
	return !object.KeyOf(obj).IsBuiltIn() &&
		(slices.ContainsFunc(object.Conditions(obj), isBadNews) || slices.ContainsFunc(otherSigns(obj), isBadSign))
}

// isStall reports whether an object that is not as far as another has stopped short, since to stay Ready says little of
// the cause. IDs are made of stalls, so this goes by conditions and by phases in their words alone.
func (h Health) isStall(got, want *unstructured.Unstructured) bool {
	isShort := func(obj *unstructured.Unstructured) bool {
		if obj == nil || len(h.namedFor(obj)) > 0 {
			return h.isUnhealthy(obj)
		}
		return !object.KeyOf(obj).IsBuiltIn() && (slices.ContainsFunc(object.Conditions(obj), isBadNews) || object.BadType.MatchString(phaseOf(obj)))
	}
	return isShort(got) || !isShort(want)
}

// isHealthy reports whether an object says that it works. One that says nothing is neither healthy nor unhealthy.
func (h Health) isHealthy(obj *unstructured.Unstructured) bool {
	if len(h.namedFor(obj)) > 0 {
		return !h.isUnhealthy(obj)
	}
	if object.KeyOf(obj).IsBuiltIn() {
		return false
	}
	conditions := object.Conditions(obj)
	if i := slices.IndexFunc(conditions, func(c object.Condition) bool { return c.Type == "Ready" }); i >= 0 {
		// That sums up the others.
		return conditions[i].Status == "True"
	}
	isResult := func(c object.Condition) bool { return c.Status == "True" && !busyType.MatchString(c.Type) }
	return !h.isUnhealthy(obj) && (slices.ContainsFunc(conditions, isResult) || slices.ContainsFunc(otherSigns(obj), isGoodSign))
}

// tellsOfItself reports whether an object has a way to say that it is healthy.
func (h Health) tellsOfItself(obj *unstructured.Unstructured) bool {
	isBusy := func(c object.Condition) bool { return c.Status == "True" && busyType.MatchString(c.Type) }
	return h.isUnhealthy(obj) || h.isHealthy(obj) || !object.KeyOf(obj).IsBuiltIn() && slices.ContainsFunc(object.Conditions(obj), isBusy)
}

func (h Health) namedFor(obj *unstructured.Unstructured) Health {
	return slices.DeleteFunc(slices.Clone(h), func(c scenario.KindCondition) bool {
		if c.Kind != "" {
			return !object.KeyOf(obj).IsKind(c.Kind)
		}
		isOfType := func(has object.Condition) bool { return has.Type == c.Type }
		return object.KeyOf(obj).IsBuiltIn() || !slices.ContainsFunc(allSigns(obj), isOfType)
	})
}

func hasCondition(obj *unstructured.Unstructured, want scenario.KindCondition) bool {
	return obj != nil && (want.Kind == "" || object.KeyOf(obj).IsKind(want.Kind)) &&
		slices.ContainsFunc(allSigns(obj), func(c object.Condition) bool {
			return c.Type == want.Type && c.Status == cmp.Or(want.Status, "True") && (want.Reason == "" || c.Reason == want.Reason)
		})
}

func isBadNews(c object.Condition) bool {
	if object.BadType.MatchString(c.Type) {
		return c.Status == "True"
	}
	return c.Status != "True" && (object.GoodType.MatchString(c.Type) || failing.MatchString(c.Reason))
}

// isFailing tells an object that reports a failure from one that only waits.
func isFailing(obj *unstructured.Unstructured) bool {
	return failing.MatchString(phaseOf(obj)) || slices.ContainsFunc(object.Conditions(obj), func(c object.Condition) bool {
		return isBadNews(c) && (failing.MatchString(c.Type+c.Reason) || cannotWork.MatchString(c.Reason) || strings.Contains(c.Type, "Success") && c.Status == "False")
	})
}

func phaseOf(obj *unstructured.Unstructured) string {
	for _, name := range phaseFields {
		if phase, _, _ := unstructured.NestedString(obj.Object, "status", name); phase != "" {
			return phase
		}
	}
	return ""
}

// progressOf says how far an object, which may be nil, has got: its conditions or else its phase.
func progressOf(obj *unstructured.Unstructured) string {
	if obj == nil {
		return ""
	}
	return cmp.Or(object.Summary(obj), phaseOf(obj))
}

// IsProgress reports whether a difference is in how far an object has got. That never varies by chance in a correct controller.
func IsProgress(d state.Difference) bool {
	name, inStatus := strings.CutPrefix(d.Field, "status.")
	return inStatus && slices.Contains(phaseFields, name) || d.InConditions() && strings.HasSuffix(d.Field, "].status")
}

// HasWaitingInput reports whether an input ends unhealthy, although it has a way to say that it works.
func (o *Observation) HasWaitingInput() bool {
	end := o.Truth()
	return slices.ContainsFunc(end.Keys(), func(key object.Key) bool { return o.isInput(key) && o.Health.Waits(end.Objects[key]) })
}
