// Operator marks a Till ready once the Secret that it names is there. It polls, and so needs no module.
package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"
)

type till struct {
	Metadata struct{ Namespace, Name string }
	Spec     struct{ SecretName string }
	Status   struct{ Conditions []struct{ Status string } }
}

func main() {
	const account = "/var/run/secrets/kubernetes.io/serviceaccount/"
	token, _ := os.ReadFile(account + "token")
	authority, _ := os.ReadFile(account + "ca.crt")
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	ask := func(method, path, body string, into any) int {
		request, _ := http.NewRequest(method, "https://kubernetes.default.svc"+path, strings.NewReader(body))
		request.Header.Set("Authorization", "Bearer "+string(token))
		request.Header.Set("Content-Type", "application/merge-patch+json")
		reply, err := client.Do(request)
		if err != nil {
			return 0
		}
		defer reply.Body.Close()
		_ = json.NewDecoder(reply.Body).Decode(into)
		return reply.StatusCode
	}
	for ; ; time.Sleep(5 * time.Second) {
		var tills struct{ Items []till }
		ask("GET", "/apis/shop.test/v1/tills", "", &tills)
		for _, t := range tills.Items {
			in, ready := "/namespaces/"+t.Metadata.Namespace, "False"
			if ask("GET", "/api/v1"+in+"/secrets/"+t.Spec.SecretName, "", new(any)) == http.StatusOK {
				ready = "True"
			}
			if len(t.Status.Conditions) == 0 || t.Status.Conditions[0].Status != ready {
				status := fmt.Sprintf(`{"status": {"conditions": [{"type": "Ready", "status": %q}]}}`, ready)
				ask("PATCH", "/apis/shop.test/v1"+in+"/tills/"+t.Metadata.Name+"/status", status, new(any))
			}
		}
	}
}
