package install

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/webhook"
)

// takeWebhooks moves the install's webhooks to the spec's, without those that the controller does not serve.
func (n *normalizer) takeWebhooks(controller *Pod, configurations scenario.Objects) {
	n.Webhooks = slices.Concat(Except(n.Webhooks, configurations), configurations)
	installed, port := byKey(n.Install), 0
	isOthers := func(hook map[string]any) bool {
		target, serves := controller.portFor(hook, installed, n.deployments)
		if serves {
			port = cmp.Or(port, target)
		}
		return !serves || target != 0 && target != port
	}
	for i, obj := range n.Webhooks {
		n.Webhooks[i] = changed(obj, func(fields map[string]any) {
			if hooks, ok := fields["webhooks"].([]any); ok {
				fields["webhooks"] = slices.DeleteFunc(hooks, func(item any) bool {
					hook, _ := item.(map[string]any)
					if !isOthers(hook) {
						return false
					}
					n.note(true, "the webhook %s is left out: its Service does not lead to the controller's webhook port", hook["name"])
					return true
				})
			}
		})
	}
	n.Webhooks = slices.DeleteFunc(n.Webhooks, func(obj scenario.Object) bool { return obj.Object["webhooks"] != nil && !isWebhooks(obj) })
	for i, crd := range n.CRDs {
		if slices.ContainsFunc(webhook.Hooks(crd.Unstructured), isOthers) {
			n.CRDs[i] = changed(crd, func(fields map[string]any) { delete(object.Field[map[string]any](fields, "spec"), "conversion") })
			n.note(true, "the conversion webhook of %s is left out: its Service does not lead to the controller's webhook port", crd.GetName())
		}
	}
}

// portFor follows a webhook's Service to the container. The port is 0 if the install does not show where the webhook leads.
func (p *Pod) portFor(hook map[string]any, installed map[object.Key]scenario.Object, deployments []*Deployment) (port int, serves bool) {
	key, servicePort := webhook.ServiceOf(hook)
	written, found := installed[key]
	if !found {
		return 0, true
	}
	service := read[corev1.Service](written.Unstructured)
	selects := func(d *Deployment) bool {
		return d.Namespace == key.Namespace && labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(d.Spec.Template.Labels))
	}
	if !selects(p.Deployment) {
		return 0, !slices.ContainsFunc(deployments, selects)
	}
	for _, offered := range service.Spec.Ports {
		if int(offered.Port) == servicePort {
			return p.containerPort(cmp.Or(offered.TargetPort, intstr.FromInt32(offered.Port)))
		}
	}
	return 0, true
}

// containerPort returns the number of a port, and whether it is the container's and not a sidecar's.
func (p *Pod) containerPort(target intstr.IntOrString) (port int, own bool) {
	for _, container := range append([]corev1.Container{p.Container}, p.Deployment.containers()...) {
		for _, declared := range container.Ports {
			if target == intstr.FromString(declared.Name) || target == intstr.FromInt32(declared.ContainerPort) {
				return int(declared.ContainerPort), container.Name == p.Container.Name
			}
		}
	}
	return target.IntValue(), true
}

// findWebhooks notes the port and the Services through which the API server calls the container.
func (p *Pod) findWebhooks(spec scenario.Spec, deployments []*Deployment) {
	for _, obj := range slices.Concat(spec.Webhooks, spec.CRDs) {
		for _, hook := range webhook.Hooks(obj.Unstructured) {
			if port, serves := p.portFor(hook, p.written, deployments); serves && port != 0 {
				p.WebhookPort = cmp.Or(p.WebhookPort, port)
				if service, _ := webhook.ServiceOf(hook); !slices.Contains(p.WebhookServices, service) {
					p.WebhookServices = append(p.WebhookServices, service)
				}
			}
		}
	}
}
