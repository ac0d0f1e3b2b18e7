package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/webhook"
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
	// alternatives are further starts.
	alternatives []alternative
	// sampled has the inputs that get runs of their own, with true, and the others, with false.
	sampled map[object.Key]bool
	seed    int64
	edits   []scenario.Edit
	// upgrade is nil if there is no previous version.
	upgrade *scenario.Upgrade
}

// NewExploration sorts the manifests into their roles. Of two with one name, the second is an update of the first.
func NewExploration(spec scenario.Spec, manifests, updates scenario.Objects, seed int64) (*Exploration, error) {
	// kubebuilder keeps a Service beside its webhook configurations.
	spec.Webhooks = slices.DeleteFunc(slices.Clone(spec.Webhooks), func(obj scenario.Object) bool { return keyOf(obj).IsCore("Service") })
	e := &Exploration{spec: spec, seed: seed}
	var namespaces scenario.Objects
	known := map[object.Key]bool{}
	for _, obj := range manifests {
		switch key := keyOf(obj); {
		case key.IsCRD():
			e.spec.CRDs = append(without(e.spec.CRDs, obj), obj)
		case key.Group == "admissionregistration.k8s.io" && webhook.Calls(obj.Unstructured):
			e.spec.Webhooks = append(without(e.spec.Webhooks, obj), obj)
		case known[key]:
			e.updates = append(e.updates, obj)
		case key.IsCore("Namespace"):
			namespaces, known[key] = append(namespaces, obj), true
		default:
			e.inputs, known[key] = append(e.inputs, obj), true
		}
	}
	e.placeNamespaces(namespaces)
	first := byKey(e.all())
	for _, update := range updates {
		if _, found := first[keyOf(update)]; !found {
			return nil, update.Source.Errorf("%s is given as an update, but no manifest has its first version", keyOf(update))
		}
	}
	e.updates = append(e.updates, updates...)
	if len(e.inputs) == 0 {
		return nil, scenario.Source{}.Errorf("the manifests hold no object to explore with")
	}
	e.sampled = map[object.Key]bool{}
	for i, chosen := range sample(e.inputs, shapeOf) {
		e.sampled[keyOf(e.inputs[i])] = chosen
	}
	reference := scenario.Scenario{
		APIVersion: scenario.APIVersion, Kind: scenario.Kind, Metadata: scenario.Metadata{Name: ExploreName}, Spec: e.Reference().Spec,
	}
	return e, reference.Validate(nil)
}

// placeNamespaces puts first the namespaces that hold nothing, and makes given those that others need.
func (e *Exploration) placeNamespaces(declared scenario.Objects) {
	needed := map[string]bool{"default": true, "kube-system": true, "kube-public": true, "kube-node-lease": true}
	var hosts, empty scenario.Objects
	existing := byKey(slices.Concat(declared, e.spec.Given))
	for _, obj := range e.inputs {
		name := obj.GetNamespace()
		implied := scenario.Object{Unstructured: &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": name},
		}}}
		if _, exists := existing[keyOf(implied)]; name != "" && !needed[name] && !exists {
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

// GivesAll reports whether a run begins with all the manifests in place, and so in the state in which the reference run ends.
func (e *Exploration) GivesAll(spec scenario.Spec) bool {
	given := byKey(spec.Given)
	return len(spec.CRDs) == len(e.spec.CRDs) && len(given) == len(byKey(e.all())) && spec.UpgradeStep() == 0 &&
		!slices.ContainsFunc(e.all(), func(obj scenario.Object) bool { return given[keyOf(obj)].Unstructured != obj.Unstructured })
}

// Reference is the run of the manifests in their given order.
func (e *Exploration) Reference() Run {
	run := e.run("the given order", e.spec.Given, e.creation(e.inputs)...)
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
	if slices.ContainsFunc(spec.Steps, scenario.Step.Disturbs) {
		return &scenario.Baseline{Given: spec.Given, Steps: undisturbed(spec.Steps)}
	}
	if scenario.PassesTime(spec.Steps) {
		return nil // A fresh create has no past.
	}
	final, applied := byKey(spec.Given), scenario.Objects{}
	for _, step := range spec.Steps {
		applied = append(without(applied, step.Apply...), step.Apply...)
		for _, obj := range step.Apply {
			final[keyOf(obj)] = obj
		}
		if step.Delete != nil {
			forget(final, step.Delete)
		}
	}
	inOrderOf := func(objects scenario.Objects) (kept scenario.Objects) {
		for _, obj := range objects {
			if last, found := final[keyOf(obj)]; found {
				kept = append(kept, last)
			}
		}
		return kept
	}
	// What the harness has added, such as a second copy of a sample, comes as it does in the run.
	known := slices.Concat(e.all(), e.spec.CRDs)
	given, late := without(spec.Given, known...), without(applied, slices.Concat(known, spec.Given)...)
	return &scenario.Baseline{Given: inOrderOf(slices.Concat(e.spec.Given, given)), Steps: e.creation(inOrderOf(slices.Concat(e.inputs, late)))}
}

// creation applies inputs in their order: each sampled one in a step of its own, and those in between together.
func (e *Exploration) creation(inputs scenario.Objects) (steps []scenario.Step) {
	together := false
	for _, obj := range inputs {
		alone := e.sampled[keyOf(obj)]
		if alone || !together {
			steps = append(steps, scenario.Step{})
		}
		last := &steps[len(steps)-1]
		last.Apply, together = append(last.Apply, obj), !alone
	}
	return steps
}

func (e *Exploration) sampledInputs() scenario.Objects {
	return slices.DeleteFunc(slices.Clone(e.inputs), func(obj scenario.Object) bool { return !e.sampled[keyOf(obj)] })
}
