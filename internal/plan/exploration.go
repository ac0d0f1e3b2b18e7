package plan

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/webhook"
)

// ExploreName is the scenario name of the runs of an exploration.
const ExploreName = "explore"

// Exploration plans runs from manifests alone.
type Exploration struct {
	// spec is what every run shares. Its given objects are never moved, changed or deleted.
	spec scenario.Spec
	// inputs are the objects to experiment with, in the user's order.
	inputs scenario.Objects
	// updates are second versions of inputs.
	updates scenario.Objects
	seed    int64
}

// NewExploration sorts the manifests into their roles. Of two with one name, the second is an update of the first.
func NewExploration(spec scenario.Spec, manifests, updates scenario.Objects, seed int64) (*Exploration, error) {
	// kubebuilder keeps a Service beside its webhook configurations.
	spec.Webhooks = slices.DeleteFunc(slices.Clone(spec.Webhooks), func(obj scenario.Object) bool { return keyOf(obj).IsCore("Service") })
	e := &Exploration{spec: spec, seed: seed}
	var namespaces scenario.Objects
	for _, obj := range manifests {
		switch key := keyOf(obj); {
		case key.IsCRD():
			e.spec.CRDs = append(without(e.spec.CRDs, obj), obj)
		case key.Group == "admissionregistration.k8s.io" && webhook.Calls(obj.Unstructured):
			e.spec.Webhooks = append(without(e.spec.Webhooks, obj), obj)
		case slices.ContainsFunc(slices.Concat(namespaces, e.inputs), sameObject(obj)):
			e.updates = append(e.updates, obj)
		case key.IsCore("Namespace"):
			namespaces = append(namespaces, obj)
		default:
			e.inputs = append(e.inputs, obj)
		}
	}
	e.placeNamespaces(namespaces)
	for _, update := range updates {
		if !slices.ContainsFunc(e.all(), sameObject(update)) {
			return nil, update.Source.Errorf("%s is given as an update, but no manifest has its first version", keyOf(update))
		}
	}
	e.updates = append(e.updates, updates...)
	if len(e.inputs) == 0 {
		return nil, scenario.Source{}.Errorf("the manifests hold no object to explore with")
	}
	reference := scenario.Scenario{
		APIVersion: scenario.APIVersion, Kind: scenario.Kind, Metadata: scenario.Metadata{Name: ExploreName}, Spec: e.Reference().Spec,
	}
	return e, reference.Validate()
}

// placeNamespaces puts first the namespaces that hold nothing, and makes given those that others need.
func (e *Exploration) placeNamespaces(declared scenario.Objects) {
	needed := map[string]bool{"default": true, "kube-system": true, "kube-public": true, "kube-node-lease": true}
	var hosts, empty scenario.Objects
	for _, obj := range e.inputs {
		name := obj.GetNamespace()
		implied := scenario.Object{Unstructured: &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": name},
		}}}
		if name != "" && !needed[name] && !slices.ContainsFunc(slices.Concat(declared, e.spec.Given), sameObject(implied)) {
			hosts = append(hosts, implied)
		}
		needed[name] = true
	}
	for _, namespace := range declared {
		if needed[namespace.GetName()] {
			hosts = append(hosts, namespace)
		} else {
			empty = append(empty, namespace)
		}
	}
	e.spec.Given, e.inputs = slices.Concat(hosts, e.spec.Given), slices.Concat(empty, e.inputs)
}

func (e *Exploration) all() scenario.Objects { return slices.Concat(e.spec.Given, e.inputs) }

// Reference is the run of the manifests in their given order.
func (e *Exploration) Reference() Run {
	run := e.run("the given order", e.spec.Given, applyEach(e.inputs)...)
	run.Derived, run.Patient = false, true
	return run
}

func (e *Exploration) run(order string, given scenario.Objects, steps ...scenario.Step) Run {
	run := Run{ID: order, Scenario: ExploreName, Order: order, Spec: e.spec, Derived: true}
	run.Spec.Given, run.Spec.Steps = given, steps
	run.Spec.Baseline = e.baselineOf(run.Spec)
	return run
}

// baselineOf returns the same steps undisturbed or, if they are, a clean cluster that gets only their final inputs.
func (e *Exploration) baselineOf(spec scenario.Spec) *scenario.Baseline {
	if slices.ContainsFunc(spec.Steps, judge.Disturbs) {
		return &scenario.Baseline{Given: spec.Given, Steps: undisturbed(spec.Steps)}
	}
	final := slices.Clone(spec.Given)
	for _, step := range spec.Steps {
		for _, obj := range step.Apply {
			final = append(without(final, obj), obj)
		}
		if step.Delete != nil {
			final = slices.DeleteFunc(final, func(obj scenario.Object) bool { return step.Delete.Object.Matches(obj.Unstructured) })
		}
	}
	inOrderOf := func(objects scenario.Objects) (kept scenario.Objects) {
		for _, obj := range objects {
			if i := slices.IndexFunc(final, sameObject(obj)); i >= 0 {
				kept = append(kept, final[i])
			}
		}
		return kept
	}
	return &scenario.Baseline{Given: inOrderOf(e.spec.Given), Steps: applyEach(inOrderOf(e.inputs))}
}

func apply(objects ...scenario.Object) scenario.Step { return scenario.Step{Apply: objects} }

func applyEach(objects scenario.Objects) []scenario.Step {
	steps := make([]scenario.Step, len(objects))
	for i, obj := range objects {
		steps[i] = apply(obj)
	}
	return steps
}

func remove(key object.Key) scenario.Step {
	return scenario.Step{Delete: &scenario.Delete{Object: RefTo(key), IfPresent: true}}
}

// RefTo returns the reference that selects a key, whose name may hold a *.
func RefTo(key object.Key) *scenario.Ref {
	return &scenario.Ref{Kind: key.QualifiedKind(), Namespace: key.Namespace, Name: key.Name}
}

func without(objects scenario.Objects, obj scenario.Object) scenario.Objects {
	return slices.DeleteFunc(slices.Clone(objects), sameObject(obj))
}

func replacing(objects scenario.Objects, obj scenario.Object) scenario.Objects {
	objects = slices.Clone(objects)
	objects[slices.IndexFunc(objects, sameObject(obj))] = obj
	return objects
}

func names(steps []scenario.Step) string {
	var names []string
	for _, step := range steps {
		if step.Delete != nil {
			kind, _, _ := strings.Cut(step.Delete.Object.Kind, ".")
			names = append(names, kind+" "+step.Delete.Object.Name)
		} else {
			names = append(names, step.Apply[0].GetKind()+" "+step.Apply[0].GetName())
		}
	}
	return strings.Join(names, " → ")
}
