// Package webhook points admission and conversion webhooks at a controller on this machine.
package webhook

import (
	"encoding/base64"
	"encoding/pem"
	"net"
	"net/url"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/cert"
)

// DefaultPort is where controller-runtime serves webhooks unless told otherwise.
const DefaultPort = 9443

// KeyPair is a serving certificate for loopback, followed by its authority's; its key; and the authority's alone, in PEM.
type KeyPair struct{ Certificate, Key, Authority []byte }

// Serving returns this process's key pair.
var Serving = sync.OnceValues(func() (KeyPair, error) {
	certificate, key, err := cert.GenerateSelfSignedCertKey("localhost", []net.IP{net.IPv4(127, 0, 0, 1)}, nil)
	_, authority := pem.Decode(certificate)
	return KeyPair{certificate, key, authority}, err
})

// Calls reports whether a webhook configuration or a CRD makes the API server call a webhook.
func Calls(obj *unstructured.Unstructured) bool { return len(hooks(obj)) > 0 }

// Redirect returns a copy of a webhook configuration or a CRD whose webhooks go to address.
func Redirect(obj *unstructured.Unstructured, address string, pair KeyPair) *unstructured.Unstructured {
	obj = obj.DeepCopy()
	for _, hook := range hooks(obj) {
		hook["clientConfig"] = map[string]any{
			"url":      "https://" + address + pathOf(hook),
			"caBundle": base64.StdEncoding.EncodeToString(pair.Authority),
		}
	}
	return obj
}

func hooks(obj *unstructured.Unstructured) []map[string]any {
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
