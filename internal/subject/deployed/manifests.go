package deployed

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/webhook"
)

// subjectAnnotation marks the subject among several Deployments.
const subjectAnnotation = "reconverge.dev/subject"

// installation is the user's manifests, sorted by what a run does with them.
type installation struct {
	crds, webhooks scenario.Objects
	// scaffolding is all the rest, with its Deployments scaled to zero.
	scaffolding scenario.Objects
	subject     *workload
	// companions are the other Deployments. They are up for the whole of a run.
	companions []*workload
}

func sortManifests(manifests scenario.Objects) (*installation, error) {
	in := &installation{}
	var workloads []*workload
	for i, obj := range manifests {
		// Of two versions the later counts, as it would with kubectl.
		if contains(manifests[i+1:], obj) {
			continue
		}
		switch key := object.KeyOf(obj.Unstructured); {
		case key.IsCRD():
			in.crds = append(in.crds, obj)
		case webhook.Calls(obj.Unstructured) && key.Group == "admissionregistration.k8s.io":
			in.webhooks = append(in.webhooks, obj)
		case key.IsKind("Deployment.apps"):
			w, err := newWorkload(obj)
			if err != nil {
				return nil, err
			}
			workloads = append(workloads, w)
			obj.Unstructured = obj.DeepCopy()
			_ = unstructured.SetNestedField(obj.Object, int64(0), "spec", "replicas") // newWorkload has read its spec.
			fallthrough
		default:
			in.scaffolding = append(in.scaffolding, obj)
		}
	}
	var err error
	if in.subject, err = chooseSubject(workloads); err != nil {
		return nil, err
	}
	in.companions = slices.DeleteFunc(workloads, func(w *workload) bool { return w == in.subject })
	return in, nil
}

// chooseSubject takes the Deployment with the annotation, or else the only one, or else the one with kubebuilder's label.
func chooseSubject(all []*workload) (*workload, error) {
	if len(all) == 0 {
		return nil, scenario.Source{}.Errorf("the subject's manifests hold no Deployment")
	}
	candidates := all
	for _, isMarked := range []func(*workload) bool{
		func(w *workload) bool { return w.Annotations[subjectAnnotation] == "true" },
		func(w *workload) bool { return w.Labels["control-plane"] == "controller-manager" },
	} {
		if marked := slices.DeleteFunc(slices.Clone(all), func(w *workload) bool { return !isMarked(w) }); len(marked) > 0 {
			candidates = marked
			break
		}
	}
	if len(candidates) == 1 {
		return candidates[0], nil
	}
	var names []string
	for _, w := range candidates {
		names = append(names, w.Namespace+"/"+w.Name)
	}
	return nil, candidates[1].source.Errorf(`any of the Deployments %s could be the subject; annotate one, and only one, with %s: "true"`,
		strings.Join(names, ", "), subjectAnnotation)
}

// Adapt implements [subject.Deployed]. Where the scenario and the manifests have the same object, the manifests win.
func (in *installation) Adapt(spec scenario.Spec) scenario.Spec {
	late := func(crd scenario.Object) bool {
		return slices.ContainsFunc(spec.Steps, func(step scenario.Step) bool { return contains(step.Apply, crd) })
	}
	spec.CRDs = slices.Concat(except(spec.CRDs, in.crds), slices.DeleteFunc(slices.Clone(in.crds), late))
	spec.Given = except(spec.Given, slices.Concat(in.scaffolding, in.webhooks))
	spec.Webhooks = in.webhooks
	return spec
}

func except(objects, others scenario.Objects) scenario.Objects {
	return slices.DeleteFunc(slices.Clone(objects), func(obj scenario.Object) bool { return contains(others, obj) })
}

func namespaceOf(obj scenario.Object) string { return cmp.Or(obj.GetNamespace(), "default") }

func contains(objects scenario.Objects, obj scenario.Object) bool {
	keyOf := func(obj scenario.Object) object.Key {
		key := object.KeyOf(obj.Unstructured)
		key.Namespace = namespaceOf(obj)
		return key
	}
	return slices.ContainsFunc(objects, func(other scenario.Object) bool { return keyOf(other) == keyOf(obj) })
}
