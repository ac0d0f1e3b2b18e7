package key

import (
	"context"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	devportal "github.com/reconverge/reconverge/controller/api/v1alpha1"
	"github.com/reconverge/reconverge/controller/internal/converge"
	"github.com/reconverge/reconverge/controller/internal/names"
)

const (
	valueEntry       = "api_key"
	enforcementLabel = "devportal.kuadrant.io/enforcement"
	expiryAnnotation = "secret.kuadrant.io/expires-at"
)

func pruneSecrets(ctx context.Context, api *converge.API, w *world, v verdict) error {
	var kept []corev1.Secret
	for _, secret := range w.secrets {
		enforced := secret.Namespace == w.enforcementNamespace
		switch {
		case enforced && v.wantsSecret() && canFollow(&secret, w):
			kept = append(kept, secret)
		// Elsewhere the name is not reserved, and only the label shows that we made it.
		case enforced, marked(&secret):
			if err := api.Delete(ctx, &secret); err != nil {
				return err
			}
		}
	}
	w.secrets = kept
	return nil
}

// canFollow reports whether an update can mend the Secret. If not, it is replaced.
func canFollow(secret *corev1.Secret, w *world) bool {
	frozen := secret.Immutable != nil && *secret.Immutable
	return secret.Type == corev1.SecretTypeOpaque && (!frozen || equality.Semantic.DeepEqual(secret.Data, secretData(w)))
}

func marked(secret metav1.Object) bool { return secret.GetLabels()[enforcementLabel] == "true" }

func ensureSecret(ctx context.Context, api *converge.API, w *world, v verdict) error {
	if !v.wantsSecret() {
		return nil
	}
	have := in(w.enforcementNamespace, w.secrets)
	if have == nil {
		secret := &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: w.enforcementNamespace, Name: names.Secret(w.name)},
			Type:       corev1.SecretTypeOpaque,
		}
		shapeSecret(secret, w)
		return api.Create(ctx, secret)
	}
	want := have.DeepCopy()
	shapeSecret(want, w)
	if equality.Semantic.DeepEqual(have, want) {
		return nil
	}
	return api.Update(ctx, want)
}

// shapeSecret sets all that the controller owns of an enforcement Secret. That
// includes every label, because labels decide which APIs the key opens.
func shapeSecret(secret *corev1.Secret, w *world) {
	secret.Data = secretData(w)
	secret.Labels = labels.Merge(apiKeyRule(w.product).AuthenticationSpec.Selector.MatchLabels, labels.Set{
		enforcementLabel:                             "true",
		"authorino.kuadrant.io/managed-by":           "authorino",
		"devportal.kuadrant.io/apikey":               w.key.Name,
		"devportal.kuadrant.io/apikey-namespace":     w.key.Namespace,
		"devportal.kuadrant.io/apiproduct":           w.key.Spec.APIProductRef.Name,
		"devportal.kuadrant.io/apiproduct-namespace": w.key.Spec.APIProductRef.Namespace,
	})
	if secret.Annotations == nil {
		secret.Annotations = map[string]string{}
	}
	delete(secret.Annotations, expiryAnnotation)
	maps.Copy(secret.Annotations, secretAnnotations(w.key))
}

func secretData(w *world) map[string][]byte {
	return map[string][]byte{valueEntry: w.value.Data[valueEntry]}
}

func secretAnnotations(key *devportal.APIKey) map[string]string {
	annotations := map[string]string{
		"secret.kuadrant.io/plan-id": key.Spec.PlanTier,
		"secret.kuadrant.io/user-id": key.Spec.RequestedBy.UserID,
	}
	if at, expires := expiry(key); expires {
		annotations[expiryAnnotation] = at.UTC().Format(time.RFC3339)
	}
	return annotations
}
