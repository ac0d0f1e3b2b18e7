// Admission refuses a Till with more than nine drawers.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"net/http"
)

func main() {
	review := func(w http.ResponseWriter, r *http.Request) {
		var asked struct {
			Request struct {
				UID    string
				Object struct{ Spec struct{ Drawers int } }
			}
		}
		_ = json.NewDecoder(r.Body).Decode(&asked)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": {"uid": %q, "allowed": %t, "status": {"message": "too many drawers"}}}`,
			asked.Request.UID, asked.Request.Object.Spec.Drawers <= 9)
	}
	const folder = "/tmp/k8s-webhook-server/serving-certs/"
	log.Fatal(http.ListenAndServeTLS(":9443", folder+"tls.crt", folder+"tls.key", http.HandlerFunc(review)))
}
