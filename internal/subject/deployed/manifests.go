package deployed

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/scenario"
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

func sortManifests(manifests scenario.Objects, container string) (*installation, error) {
	parts := install.Sort(manifests)
	in := &installation{crds: parts.CRDs, webhooks: parts.Webhooks}
	deployments, err := install.Deployments(parts.Rest)
	if err != nil {
		return nil, err
	}
	for _, obj := range parts.Rest {
		if obj.Key().IsKind("Deployment.apps") {
			obj.Unstructured = obj.DeepCopy()
			_ = unstructured.SetNestedField(obj.Object, int64(0), "spec", "replicas") // Its spec has been read.
		}
		in.scaffolding = append(in.scaffolding, obj)
	}
	controller, err := install.Named(deployments, container)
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
	spec = install.WithCRDs(spec, in.crds)
	spec.Given = install.Except(spec.Given, slices.Concat(in.scaffolding, in.webhooks))
	spec.Webhooks, spec.Install = in.webhooks, nil
	return spec
}

func namespaceOf(obj scenario.Object) string { return cmp.Or(obj.GetNamespace(), "default") }

func contains(objects scenario.Objects, obj scenario.Object) bool {
	return len(install.Except(scenario.Objects{obj}, objects)) == 0
}
