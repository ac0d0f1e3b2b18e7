package deployed

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/webhook"
)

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
	var deployments []*install.Deployment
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
			d, err := install.ReadDeployment(obj)
			if err != nil {
				return nil, err
			}
			deployments = append(deployments, d)
			obj.Unstructured = obj.DeepCopy()
			_ = unstructured.SetNestedField(obj.Object, int64(0), "spec", "replicas") // Its spec has been read.
			fallthrough
		default:
			in.scaffolding = append(in.scaffolding, obj)
		}
	}
	controller, err := install.Controller(deployments)
	if err != nil {
		return nil, err
	}
	for _, d := range deployments {
		switch w, err := newWorkload(d); {
		case err != nil:
			return nil, err
		case d == controller:
			in.subject = w
		default:
			in.companions = append(in.companions, w)
		}
	}
	return in, nil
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
