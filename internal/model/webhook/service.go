package webhook

import (
	"cmp"
	"encoding/base64"
	"encoding/pem"

	"github.com/reconverge/reconverge/internal/model/object"
)

// ServiceOf returns the Service and its port that a webhook names. The key has no name if the webhook has a URL.
func ServiceOf(hook map[string]any) (service object.Key, port int) {
	ref := object.Field[map[string]any](hook, "clientConfig", "service")
	service = object.Key{Kind: "Service", Namespace: object.Field[string](ref, "namespace"), Name: object.Field[string](ref, "name")}
	return service, int(cmp.Or(object.Field[int64](ref, "port"), 443))
}

// HostOf returns the name by which the API server calls a Service, and which it expects in the certificate.
func HostOf(service object.Key) string { return service.Name + "." + service.Namespace + ".svc" }

// trust has a webhook trust our authority beside any that it has.
func trust(hook map[string]any, pair KeyPair) {
	config := object.Field[map[string]any](hook, "clientConfig")
	bundle, _ := base64.StdEncoding.DecodeString(object.Field[string](config, "caBundle"))
	if block, _ := pem.Decode(bundle); block == nil { // A placeholder.
		bundle = nil
	}
	config["caBundle"] = base64.StdEncoding.EncodeToString(append(append(bundle, '\n'), pair.Authority...))
}
