package run

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/webhook"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/subject"
)

// openWebhookGates leads each webhook through the tap to the program that serves it.
func (i *installer) openWebhookGates(context.Context) (err error) {
	if !i.spec.HasWebhooks() {
		return nil
	}
	routes, own := map[string]string{}, ""
	open := func(launcher subject.Launcher, pod *install.Pod) (port int, gate string, err error) {
		if port, err = proc.FreePort(); err != nil {
			return 0, "", err
		}
		port = cmp.Or(fixedPort(launcher, i.spec, pod), port)
		if gate, err = i.tap.WebhookGate(fmt.Sprintf("127.0.0.1:%d", port)); pod != nil {
			for _, service := range pod.WebhookServices {
				routes[webhook.HostOf(service)] = gate
			}
		}
		return port, gate, err
	}
	i.redirect = func(obj *unstructured.Unstructured) *unstructured.Unstructured {
		return webhook.Redirect(obj, own, i.setting.WebhookKeys, routes)
	}
	i.webhookPorts = map[string]int{}
	for _, program := range i.spec.Controllers {
		if pod := webhookServer(i.spec, program); pod != nil && err == nil {
			i.webhookPorts[program.Name], _, err = open(commandOf(program), pod)
		}
	}
	if err == nil && install.ServesWebhooks(i.spec) {
		i.setting.WebhookPort, own, err = open(i.Launcher, i.setting.Pod)
	}
	// The install may lack a Service that the controller makes with its webhooks.
	for _, service := range install.RegisteredServices(i.spec) {
		routes[webhook.HostOf(service)] = cmp.Or(routes[webhook.HostOf(service)], own)
	}
	i.closers = append(i.closers, i.cluster.Route(routes))
	return err
}

// webhookServer returns the Pod of a further controller, if webhooks lead to it.
func webhookServer(spec scenario.Spec, program scenario.Program) *install.Pod {
	if pod, _ := install.PodOf(spec, program.Container); program.Container != "" && pod != nil && pod.WebhookPort != 0 {
		return pod
	}
	return nil
}

// FixedWebhookPort returns a port of this machine on which a program of every run serves webhooks, or 0 if each has its own.
func FixedWebhookPort(launcher subject.Launcher, spec scenario.Spec) (port int) {
	if _, isProcess := launcher.(subject.Command); !spec.HasWebhooks() || isProcess && sandboxOf(spec) != scenario.SandboxOff {
		return 0
	}
	if pod, _ := install.PodOf(spec, ""); install.ServesWebhooks(spec) {
		port = fixedPort(launcher, spec, pod)
	}
	for _, program := range spec.Controllers {
		if pod := webhookServer(spec, program); pod != nil {
			port = cmp.Or(port, fixedPort(commandOf(program), spec, pod))
		}
	}
	return port
}

func fixedPort(launcher subject.Launcher, spec scenario.Spec, pod *install.Pod) int {
	port := launcher.Traits().WebhookPort
	if _, isProcess := launcher.(subject.Command); isProcess && sandboxOf(spec) != scenario.SandboxOff {
		return 0
	}
	if pod != nil && port != 0 {
		return cmp.Or(pod.WebhookPort, port)
	}
	return port
}
