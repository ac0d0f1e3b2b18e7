package install

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/webhook"
)

const (
	deploymentKind = "Deployment.apps"
	admissionGroup = "admissionregistration.k8s.io"
	hookAnnotation = "helm.sh/hook"
)

// Parts is an install, sorted by what a run does with its objects.
type Parts struct{ CRDs, Webhooks, Rest scenario.Objects }

// Sort keeps the later of two versions of an object, as kubectl would, and leaves out the hooks that an install does not run.
func Sort(manifests scenario.Objects) (parts Parts) {
	last := map[object.Key]int{}
	for i, obj := range manifests {
		last[keyOf(obj)] = i
	}
	for i, obj := range manifests {
		switch key := keyOf(obj); {
		case last[key] != i || !isInstalled(obj):
		case key.IsCRD():
			parts.CRDs = append(parts.CRDs, obj)
		case isWebhooks(obj):
			parts.Webhooks = append(parts.Webhooks, obj)
		default:
			parts.Rest = append(parts.Rest, obj)
		}
	}
	return parts
}

// isInstalled is false for Helm's hooks for tests, upgrades, rollbacks and deletion.
func isInstalled(obj scenario.Object) bool {
	events := obj.GetAnnotations()[hookAnnotation]
	return events == "" || strings.Contains(strings.ToLower(events), "-install")
}

func isWebhooks(obj scenario.Object) bool {
	return obj.Key().Group == admissionGroup && webhook.Calls(obj.Unstructured)
}

// WithCRDs returns spec with these CRDs in place of its own versions, but for those that a step installs.
func WithCRDs(spec scenario.Spec, crds scenario.Objects) scenario.Spec {
	spec.CRDs = slices.Concat(Except(spec.CRDs, crds), Except(crds, applied(spec.Steps)))
	return spec
}

func applied(steps []scenario.Step) (objects scenario.Objects) {
	for _, step := range steps {
		objects = slices.Concat(objects, step.Apply, applied(step.AnyOrder), applied(step.Sequence))
	}
	return objects
}

// Except returns the objects of which others has no version.
func Except(objects, others scenario.Objects) scenario.Objects {
	known := byKey(others)
	return slices.DeleteFunc(slices.Clone(objects), func(obj scenario.Object) bool { return known[keyOf(obj)].Unstructured != nil })
}

// keyOf takes no namespace for default, whatever the kind's scope.
func keyOf(obj scenario.Object) object.Key {
	key := obj.Key()
	key.Namespace = cmp.Or(key.Namespace, metav1.NamespaceDefault)
	return key
}

func byKey(objects scenario.Objects) map[object.Key]scenario.Object {
	all := map[object.Key]scenario.Object{}
	for _, obj := range objects {
		all[keyOf(obj)] = obj
	}
	return all
}

func changed(obj scenario.Object, change func(fields map[string]any)) scenario.Object {
	obj.Unstructured = obj.DeepCopy()
	change(obj.Object)
	return obj
}

// read is for what the server will check later: a field of the wrong type ends the reading, and no more.
func read[T any](obj *unstructured.Unstructured) (typed T) {
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &typed)
	return typed
}

func manifestOf(apiVersion, kind string, typed any) *unstructured.Unstructured {
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(typed) // The API's own types always convert.
	delete(fields, "status")
	obj := &unstructured.Unstructured{Object: fields}
	obj.SetAPIVersion(apiVersion)
	obj.SetKind(kind)
	return obj
}
