package install

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/rights"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/webhook"
)

// registeredAnnotation marks a webhook configuration that the controller creates. It only tells a run what to expect.
const registeredAnnotation = "reconverge.dev/created-by-controller"

var registering = []rights.Right{
	{Verb: "create", Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions"},
	{Verb: "create", Group: admissionGroup, Resource: "validatingwebhookconfigurations"},
	{Verb: "create", Group: admissionGroup, Resource: "mutatingwebhookconfigurations"},
}

// MayRegister reports whether a program of an install may create CRDs or webhook configurations.
func MayRegister(objects scenario.Objects) bool {
	workloads, _ := Workloads(objects) // A mistake is told when the install is normalized.
	for _, workload := range workloads {
		for _, grant := range workload.Grants {
			if slices.ContainsFunc(grant.Rights, func(r rights.Right) bool {
				return (r.Verb == "create" || r.Verb == "*") && slices.ContainsFunc(registering, r.Covers) // The first is far the quicker.
			}) {
				return true
			}
		}
	}
	return false
}

// Registered returns, as manifests, the CRDs and webhook configurations among the objects that a controller has created.
func Registered(created []*unstructured.Unstructured) (parts Parts) {
	for _, obj := range created {
		made := scenario.Object{Unstructured: &unstructured.Unstructured{Object: map[string]any{"apiVersion": obj.GetAPIVersion(), "kind": obj.GetKind()}}}
		made.SetName(obj.GetName())
		switch {
		case made.IsCRD():
			made.Object["spec"] = obj.Object["spec"]
			made.SetLabels(obj.GetLabels())
			made.SetAnnotations(obj.GetAnnotations())
			parts.CRDs = append(parts.CRDs, made)
		case isWebhooks(scenario.Object{Unstructured: obj}):
			made.Object["webhooks"] = obj.Object["webhooks"]
			made.SetAnnotations(map[string]string{registeredAnnotation: "true"})
			parts.Webhooks = append(parts.Webhooks, made)
		}
	}
	return parts
}

// IsRegistered reports whether the controller creates a webhook configuration, so that a run must not.
func IsRegistered(configuration scenario.Object) bool {
	return configuration.GetAnnotations()[registeredAnnotation] == "true"
}

// RegisteredServices returns those that the controller's own configurations name.
func RegisteredServices(spec scenario.Spec) (services []object.Key) {
	for _, configuration := range spec.Webhooks {
		for _, hook := range webhook.Hooks(configuration.Unstructured) {
			if service, _ := webhook.ServiceOf(hook); service.Name != "" && IsRegistered(configuration) {
				services = append(services, service)
			}
		}
	}
	return services
}
