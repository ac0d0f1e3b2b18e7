// Kiosk creates its own CRD, certificate and webhook configuration. It refuses a wide Stall, and panics on one with no width.
package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"
)

const crd = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: stalls.kiosk.test}, spec: {
  group: kiosk.test, scope: Namespaced, names: {kind: Stall, plural: stalls}, versions: [{name: v1, served: true, storage: true, subresources: {status: {}},
  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`

const hooks = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: kiosk}, webhooks: [{
  name: stalls.kiosk.test, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {name: hooks, namespace: kiosk}, caBundle: %s},
  rules: [{apiGroups: [kiosk.test], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [stalls]}]}]}`

type stall struct {
	Metadata struct{ Namespace, Name string }
	Spec     struct{ Width int }
	Status   struct{ Shelves int }
}

func serve() (authority string) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{DNSNames: []string{"hooks.kiosk.svc"}, NotAfter: time.Now().AddDate(9, 0, 0)}
	certificate, _ := x509.CreateCertificate(rand.Reader, template, template, public, private)
	listener, _ := tls.Listen("tcp", ":8443", &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}}})
	go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var asked struct {
			Request struct {
				UID    string
				Object stall
			}
		}
		_ = json.NewDecoder(r.Body).Decode(&asked)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": {"uid": %q, "allowed": %t, "status": {"message": "too wide"}}}`,
			asked.Request.UID, asked.Request.Object.Spec.Width < 10)
	}))
	return base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))
}

func main() {
	const account = "/var/run/secrets/kubernetes.io/serviceaccount/"
	token, _ := os.ReadFile(account + "token")
	os.Setenv("SSL_CERT_FILE", account+"ca.crt")
	ask := func(method, path, body string, into any) {
		request, _ := http.NewRequest(method, "https://kubernetes.default.svc/apis/"+path+"?fieldManager=kiosk", strings.NewReader(body))
		request.Header = http.Header{"Authorization": {"Bearer " + string(token)}, "Content-Type": {"application/apply-patch+yaml"}}
		if reply, err := http.DefaultClient.Do(request); err == nil {
			_ = json.NewDecoder(reply.Body).Decode(into)
			reply.Body.Close()
		}
	}
	ask("PATCH", "apiextensions.k8s.io/v1/customresourcedefinitions/stalls.kiosk.test", crd, new(any))
	ask("PATCH", "admissionregistration.k8s.io/v1/validatingwebhookconfigurations/kiosk", fmt.Sprintf(hooks, serve()), new(any))
	for ; ; time.Sleep(5 * time.Second) {
		var stalls struct{ Items []stall }
		ask("GET", "kiosk.test/v1/stalls", "", &stalls)
		for _, s := range stalls.Items {
			if shelves := 90 / s.Spec.Width; shelves != s.Status.Shelves {
				status := fmt.Sprintf(`{apiVersion: kiosk.test/v1, kind: Stall, status: {shelves: %d}}`, shelves)
				ask("PATCH", "kiosk.test/v1/namespaces/"+s.Metadata.Namespace+"/stalls/"+s.Metadata.Name+"/status", status, new(any))
			}
		}
	}
}
