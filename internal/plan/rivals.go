package plan

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// FamilyRivals is that of the runs in which something else wants, or holds, what the controller works on.
const FamilyRivals = "rivals"

// otherNamespace is where a sample gets its second copy.
const otherNamespace = "reconverge-second"

// Rivals returns the runs with a second copy of a sample, with an object that has a child's name, and with another tool's label.
func (e *Exploration) Rivals(reference *trace.Recording) (runs []Run) {
	samples := e.reconciled(reference)
	for _, sample := range samples {
		runs = slices.Concat(runs, e.twins(sample, "a second "+keyOf(sample).String(), nil, renamed(sample, sample.GetName()+"-2", sample.GetNamespace())))
		if e.isNamespaced(sample) {
			runs = slices.Concat(runs, e.twins(sample, keyOf(sample).String()+" in another namespace", e.neighbours(sample), renamed(sample, sample.GetName(), otherNamespace)))
		}
	}
	var labeling []scenario.Step
	for _, child := range firstOfEachKind(reference) {
		key := object.KeyOf(child)
		labeling = append(labeling, scenario.Step{OtherTool: &scenario.OtherTool{Action: scenario.KeepLabeling, Object: *RefTo(reference.Alias(key))}})
		if blocker, possible := blockerOf(child); possible && reference.Alias(key) == key && len(samples) > 0 {
			given := slices.Concat(without(e.all(), samples...), scenario.Objects{blocker})
			runs = append(runs, e.run("another's "+key.String()+" in the way", given, apply(samples...), remove(key)))
		}
	}
	if len(labeling) > 0 {
		runs = append(runs, e.run("another tool's label on what it has made", e.all(), labeling...))
	}
	for i := range runs {
		runs[i].group = FamilyRivals
	}
	return runs
}

// twins compares only the runs that leave one of the two, since who wins a contest may depend on the order.
func (e *Exploration) twins(sample scenario.Object, name string, needs scenario.Objects, twin scenario.Object) []Run {
	given := slices.Concat(e.all(), needs)
	both := e.run(name, given, apply(twin))
	both.Spec.Baseline = nil
	return []Run{e.run(name+", deleted", given, apply(twin), remove(keyOf(twin))), e.run(name+", and the first deleted", given, apply(twin), remove(keyOf(sample))), both}
}

func (e *Exploration) isNamespaced(obj scenario.Object) bool {
	for _, crd := range e.spec.CRDs {
		if object.Defines(crd.Unstructured) == obj.Key().GroupKind() {
			return object.Field[string](crd.Object, "spec", "scope") == "Namespaced"
		}
	}
	return obj.GetNamespace() != "" || obj.Key().IsCore("Secret") || obj.Key().IsCore("ConfigMap") || obj.Key().IsCore("ServiceAccount")
}

// neighbours returns the other namespace, with copies of all that a sample may refer to in its own.
func (e *Exploration) neighbours(sample scenario.Object) scenario.Objects {
	home := cmp.Or(sample.GetNamespace(), "default")
	copies := scenario.Objects{{Unstructured: &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": otherNamespace}}}}}
	for _, obj := range e.all() {
		switch {
		case obj.Key().IsCore("Namespace") && obj.GetName() == home:
			copies[0].SetLabels(obj.GetLabels())
		case obj.Key().GroupKind() != sample.Key().GroupKind() && e.isNamespaced(obj) && cmp.Or(obj.GetNamespace(), "default") == home:
			copies = append(copies, renamed(obj, obj.GetName(), otherNamespace))
		}
	}
	return copies
}

func renamed(obj scenario.Object, name, namespace string) scenario.Object {
	obj.Unstructured = obj.DeepCopy()
	obj.SetName(name)
	obj.SetNamespace(namespace)
	return obj
}

func firstOfEachKind(reference *trace.Recording) []*unstructured.Unstructured {
	children := slices.DeleteFunc(slices.Clone(reference.Children), func(child *unstructured.Unstructured) bool { return isFoundation(object.KeyOf(child)) })
	return slices.CompactFunc(children, func(a, b *unstructured.Unstructured) bool { return a.GroupVersionKind() == b.GroupVersionKind() })
}

// blockerOf returns an object that has a child's name, and is not the controller's. It takes over no data, which may be secret.
func blockerOf(child *unstructured.Unstructured) (blocker scenario.Object, possible bool) {
	key := object.KeyOf(child)
	blocker.Unstructured = &unstructured.Unstructured{Object: map[string]any{"apiVersion": child.GetAPIVersion(), "kind": key.Kind}}
	blocker.SetName(key.Name)
	blocker.SetNamespace(key.Namespace)
	selector := map[string]any{"app": "unrelated"}
	switch key.QualifiedKind() {
	case "ConfigMap":
		blocker.Object["data"] = map[string]any{"unrelated": OtherText}
	case "Secret":
		blocker.Object["stringData"] = map[string]any{"unrelated": OtherText}
	case "Service":
		blocker.Object["spec"] = map[string]any{"selector": selector, "ports": []any{map[string]any{"port": int64(80)}}}
	case "Deployment.apps", "StatefulSet.apps":
		pod := map[string]any{"containers": []any{map[string]any{"name": "unrelated", "image": "registry.invalid/unrelated:1.0"}}}
		blocker.Object["spec"] = map[string]any{"replicas": int64(0), "selector": map[string]any{"matchLabels": selector}, "template": map[string]any{"metadata": map[string]any{"labels": selector}, "spec": pod}}
	case "ServiceAccount", "Role.rbac.authorization.k8s.io", "ClusterRole.rbac.authorization.k8s.io":
	default:
		return blocker, false
	}
	return blocker, true
}

// Blocked returns a deletion that another tool's finalizer holds up, or an object that is created again before its old children have gone.
func Blocked(base Base) (runs []Run) {
	steps := base.Spec.Steps
	switch base.change {
	case deleted, childDeleted:
		act := func(action scenario.ToolAction) scenario.Step {
			return scenario.Step{OtherTool: &scenario.OtherTool{Action: action, Object: *steps[0].Delete.Object}}
		}
		runs = append(runs, Derive(base.Run, FamilyRivals, "held by another tool's finalizer", []scenario.Step{act(scenario.AddFinalizer), steps[0], act(scenario.RemoveFinalizer)}))
	case createdAgain:
		if slices.ContainsFunc(base.Seen.Events, func(e trace.Event) bool { return e.Step == 1 && e.Actor == trace.ByCluster }) {
			runs = append(runs, Derive(base.Run, FamilyRivals, "before garbage is collected", insert(steps, 0, scenario.Step{HoldGarbage: &scenario.Empty{}})))
		}
	}
	for i := range runs {
		runs[i].target = runs[i].Fault
	}
	return runs
}
