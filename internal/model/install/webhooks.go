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

// takeWebhooks moves the install's webhooks to the spec's, without those that no program serves.
func (n *normalizer) takeWebhooks(pods []*Pod, configurations scenario.Objects) {
	n.Webhooks = slices.Concat(Except(n.Webhooks, configurations), configurations)
	installed, ports := byKey(n.Install), map[*Pod]int{}
	isOthers := func(hook map[string]any) bool {
		return !slices.ContainsFunc(pods, func(pod *Pod) bool {
			target, serves := pod.portFor(hook, installed, n.deployments)
			if serves {
				ports[pod] = cmp.Or(ports[pod], target)
			}
			return serves && (target == 0 && pod == pods[0] || target != 0 && target == ports[pod])
		})
	}
	for i, obj := range n.Webhooks {
		n.Webhooks[i] = changed(obj, func(fields map[string]any) {
			if hooks, ok := fields["webhooks"].([]any); ok {
				fields["webhooks"] = slices.DeleteFunc(hooks, func(item any) bool {
					hook, _ := item.(map[string]any)
					if !isOthers(hook) {
						return false
					}
					n.note(true, "the webhook %s is left out: its Service does not lead to the webhook port of a program that is run", hook["name"])
					return true
				})
			}
		})
	}
	n.Webhooks = slices.DeleteFunc(n.Webhooks, func(obj scenario.Object) bool { return obj.Object["webhooks"] != nil && !isWebhooks(obj) })
	for i, crd := range n.CRDs {
		if slices.ContainsFunc(webhook.Hooks(crd.Unstructured), isOthers) {
			n.CRDs[i] = changed(crd, func(fields map[string]any) { delete(object.Field[map[string]any](fields, "spec"), "conversion") })
			n.note(true, "the conversion webhook of %s is left out: its Service does not lead to the webhook port of a program that is run", crd.GetName())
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

// ServesWebhooks reports whether the API server calls the controller under test, and not only further ones.
func ServesWebhooks(spec scenario.Spec) bool {
	pods, _ := podsOf(spec) // The install has been checked.
	return slices.ContainsFunc(slices.Concat(spec.Webhooks, spec.CRDs), func(obj scenario.Object) bool {
		return slices.ContainsFunc(webhook.Hooks(obj.Unstructured), func(hook map[string]any) bool { return serverOf(hook, pods) == 0 })
	})
}

func webhookServices(pods []*Pod) (services []object.Key) {
	for _, pod := range pods {
		services = append(services, pod.WebhookServices...)
	}
	return services
}

// HasWebhooks reports whether the API server is to call any program of an install as it is written.
func HasWebhooks(objects scenario.Objects) bool {
	return slices.ContainsFunc(objects, func(obj scenario.Object) bool { return webhook.Calls(obj.Unstructured) })
}

// WebhookNames returns those that lead to a Pod. The controller under test has all that lead to no other.
func WebhookNames(spec scenario.Spec, pod *Pod) (names []string) {
	pods, _ := podsOf(spec) // The install has been checked.
	for _, obj := range slices.Concat(spec.Webhooks, spec.CRDs) {
		for _, hook := range webhook.Hooks(obj.Unstructured) {
			if pods[serverOf(hook, pods)].String() == pod.String() {
				names = append(names, cmp.Or(object.Field[string](hook, "name"), "the conversion of "+obj.GetName()))
			}
		}
	}
	return names
}

func serverOf(hook map[string]any, pods []*Pod) int {
	service, _ := webhook.ServiceOf(hook)
	return max(0, slices.IndexFunc(pods, func(pod *Pod) bool { return slices.Contains(pod.WebhookServices, service) }))
}
