// Package sidecar is a mutating webhook that does to Pods and workloads what a service mesh and a policy engine do.
package sidecar

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	registrationclient "k8s.io/client-go/kubernetes/typed/admissionregistration/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/webhook"
)

const (
	name = "sidecar"
	// probeName is that of the PodTemplate whose dry run shows that the server calls the webhook.
	probeName  = "reconverge-sidecar-probe"
	probeEvery = 5 * time.Millisecond
	probeLimit = 30 * time.Second
)

// Webhook is a running one. Its configuration goes when the cluster is reset, and is ignored from Close until then.
type Webhook struct{ server *http.Server }

// Start returns once the server calls the webhook for what is selected.
func Start(ctx context.Context, on *cluster.Cluster, into scenario.Ref) (*Webhook, error) {
	certificate, certificateErr := webhook.Loopback()
	authority, authorityErr := webhook.Authority()
	if err := errors.Join(certificateErr, authorityErr); err != nil {
		return nil, err
	}
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{certificate}})
	if err != nil {
		return nil, err
	}
	// Only the API server learns the path.
	path, mux := "/"+rand.Text(), http.NewServeMux()
	mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) { answer(w, r, into) })
	w := &Webhook{&http.Server{Handler: mux, ReadHeaderTimeout: probeLimit, ErrorLog: log.New(io.Discard, "", 0)}}
	go func() { _ = w.server.Serve(listener) }() // It ends with Close.
	at := registration.WebhookClientConfig{URL: new("https://" + listener.Addr().String() + path), CABundle: authority}
	if err := register(ctx, on, resourceOf(into), at); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Close stops it.
func (w *Webhook) Close() { _ = w.server.Close() }

func resourceOf(ref scenario.Ref) string {
	kind, _, _ := strings.Cut(ref.Kind, ".")
	return strings.ToLower(kind) + "s"
}

func register(ctx context.Context, on *cluster.Cluster, resource string, at registration.WebhookClientConfig) error {
	configurations, configErr := registrationclient.NewForConfig(on.Config())
	core, coreErr := coreclient.NewForConfig(on.Config())
	if err := errors.Join(configErr, coreErr); err != nil {
		return err
	}
	operations := []registration.OperationType{registration.Create, registration.Update}
	if resource == "pods" {
		operations = operations[:1] // Their containers cannot change.
	}
	rule := registration.Rule{APIGroups: []string{"", "apps"}, APIVersions: []string{"v1"}, Resources: []string{resource, "podtemplates"}}
	configuration := &registration.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: name + "-" + resource},
		Webhooks: []registration.MutatingWebhook{{
			Name: name + ".tool.example.com", ClientConfig: at, Rules: []registration.RuleWithOperations{{Operations: operations, Rule: rule}},
			FailurePolicy: new(registration.Ignore), SideEffects: new(registration.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
		}},
	}
	if _, err := configurations.MutatingWebhookConfigurations().Create(ctx, configuration, metav1.CreateOptions{}); err != nil {
		return err
	}
	on.Mirror.Wrote(object.Key{Group: registration.GroupName, Kind: "MutatingWebhookConfiguration", Name: configuration.Name}, 0)
	probe := &corev1.PodTemplate{ObjectMeta: metav1.ObjectMeta{Name: probeName}}
	probe.Template.Spec.Containers = []corev1.Container{{Name: name, Image: name}}
	return wait.PollUntilContextTimeout(ctx, probeEvery, probeLimit, true, func(ctx context.Context) (bool, error) {
		result, err := core.PodTemplates(metav1.NamespaceDefault).Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err == nil && result.Labels[resource] != "", err
	})
}

func answer(w http.ResponseWriter, r *http.Request, into scenario.Ref) {
	var review admissionv1.AdmissionReview
	obj := &unstructured.Unstructured{}
	if json.NewDecoder(r.Body).Decode(&review) != nil || review.Request == nil || obj.UnmarshalJSON(review.Request.Object.Raw) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	if obj.GetName() == probeName {
		_ = unstructured.SetNestedField(obj.Object, "true", "metadata", "labels", resourceOf(into))
	} else if into.Matches(obj) {
		mutate(obj)
	}
	mutated, _ := obj.MarshalJSON() // It was decoded from JSON.
	response := admission.PatchResponseFromRaw(review.Request.Object.Raw, mutated)
	_ = response.Complete(admission.Request{AdmissionRequest: *review.Request})
	_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: &response.AdmissionResponse})
}

// mutate changes nothing the second time.
func mutate(obj *unstructured.Unstructured) {
	pod := obj.Object
	if obj.GetKind() != "Pod" {
		pod = object.Field[map[string]any](obj.Object, "spec", "template")
	}
	containers := object.Items(pod, "spec", "containers")
	if len(containers) == 0 {
		return
	}
	if !slices.ContainsFunc(containers, func(c map[string]any) bool { return c["name"] == name }) {
		containers = append(containers, map[string]any{"name": name, "image": "registry.invalid/sidecar:1.0"})
	}
	var all []any
	for _, c := range containers {
		if len(object.Field[map[string]any](c, "resources")) == 0 {
			c["resources"] = map[string]any{"requests": map[string]any{"cpu": "10m"}}
		}
		all = append(all, c)
	}
	// The server has refused whatever is of another shape.
	_ = unstructured.SetNestedSlice(pod, all, "spec", "containers")
	_ = unstructured.SetNestedField(pod, "true", "metadata", "labels", scenario.ToolsName)
}
