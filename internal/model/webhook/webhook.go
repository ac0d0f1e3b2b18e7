// Package webhook points admission and conversion webhooks at a controller on this machine.
package webhook

import (
	"encoding/base64"
	"net/url"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// DefaultPort is where controller-runtime serves webhooks unless told otherwise.
const DefaultPort = 9443

// DefaultCertDir is where controller-runtime looks for its certificate in a container.
const DefaultCertDir = "/tmp/k8s-webhook-server/serving-certs"

// Calls reports whether a webhook configuration or a CRD makes the API server call a webhook.
func Calls(obj *unstructured.Unstructured) bool { return len(Hooks(obj)) > 0 }

// Redirect returns a webhook configuration or a CRD whose webhooks go to address, which is on loopback. It changes only a copy.
// Those whose Service is among the routed hosts keep it, so that a certificate from the chart or the controller is good.
func Redirect(obj *unstructured.Unstructured, address string, pair KeyPair, routed map[string]string) *unstructured.Unstructured {
	if !Calls(obj) {
		return obj
	}
	obj = obj.DeepCopy()
	for _, hook := range Hooks(obj) {
		if service, _ := ServiceOf(hook); routed[HostOf(service)] != "" {
			trust(hook, pair)
			continue
		}
		hook["clientConfig"] = map[string]any{
			"url":      "https://" + address + pathOf(hook),
			"caBundle": base64.StdEncoding.EncodeToString(pair.Authority),
		}
	}
	return obj
}

// Hooks returns the webhooks in a webhook configuration or a CRD. They are part of obj.
func Hooks(obj *unstructured.Unstructured) []map[string]any {
	items, _ := obj.Object["webhooks"].([]any)
	conversion, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "spec", "conversion", "webhook")
	var all []map[string]any
	for _, item := range append([]any{conversion}, items...) {
		if hook, ok := item.(map[string]any); ok {
			all = append(all, hook)
		}
	}
	return all
}

func pathOf(hook map[string]any) string {
	written, _, _ := unstructured.NestedString(hook, "clientConfig", "url")
	if parsed, err := url.Parse(written); err == nil && written != "" {
		return parsed.Path
	}
	path, _, _ := unstructured.NestedString(hook, "clientConfig", "service", "path")
	return path
}
