package webhook

import (
	"cmp"
	"encoding/base64"
	"encoding/pem"
	"net/netip"

	"github.com/reconverge/reconverge/internal/model/object"
)

// ServiceOf returns the Service and its port that a webhook names. The key has no name if the webhook has a URL.
func ServiceOf(hook map[string]any) (service object.Key, port int) {
	ref := object.Field[map[string]any](hook, "clientConfig", "service")
	service = object.Key{Kind: "Service", Namespace: object.Field[string](ref, "namespace"), Name: object.Field[string](ref, "name")}
	return service, int(cmp.Or(object.Field[int64](ref, "port"), 443))
}

// LeadToLoopback makes a Service an alias of this machine. The API server then still expects the Service's name in
// the certificate, so that one from the chart, or one that the controller makes and writes into caBundle, is good.
func LeadToLoopback(service map[string]any) {
	ports := object.Items(service, "spec", "ports")
	spec := map[string]any{"type": "ExternalName", "externalName": "127.0.0.1", "ports": object.Field[[]any](service, "spec", "ports")}
	for _, port := range ports {
		delete(port, "nodePort")
	}
	service["spec"] = spec
}

// keepService changes a webhook's port, and has it trust our authority beside any that it has.
func keepService(hook map[string]any, address string, pair KeyPair) {
	config := object.Field[map[string]any](hook, "clientConfig")
	gate, _ := netip.ParseAddrPort(address) // With no port the server refuses the webhook.
	object.Field[map[string]any](config, "service")["port"] = int64(gate.Port())
	bundle, _ := base64.StdEncoding.DecodeString(object.Field[string](config, "caBundle"))
	if block, _ := pem.Decode(bundle); block == nil { // A placeholder.
		bundle = nil
	}
	config["caBundle"] = base64.StdEncoding.EncodeToString(append(append(bundle, '\n'), pair.Authority...))
}
