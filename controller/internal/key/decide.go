package key

import (
	"fmt"
	"slices"
	"strings"
	"time"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	devportal "github.com/reconverge/reconverge/controller/api/v1alpha1"
	"github.com/reconverge/reconverge/controller/internal/approval"
	"github.com/reconverge/reconverge/controller/internal/converge"
	"github.com/reconverge/reconverge/controller/internal/names"
)

// The names of a key and of its product become label values, which can be no longer.
const maxNameLength = 63

// verdict is a key's state. It is zero for a key that has gone.
type verdict struct {
	state, reason, message string
	// automatic says that the key should have an automatic approval.
	automatic bool
	// until is when the state ends by itself, if it does.
	until time.Time
}

func (v verdict) wantsRequest() bool { return v.state != "" && v.state != devportal.KeyFailed }
func (v verdict) wantsSecret() bool  { return v.state == devportal.KeyApproved }

// decide is a pure function of what exists now. It never reads the key's
// status, so no state is terminal.
func decide(w *world, now time.Time) verdict {
	if w.key == nil {
		return verdict{}
	}
	if reason, message := obstacle(w); reason != "" {
		return verdict{state: devportal.KeyFailed, reason: reason, message: message}
	}
	if request := w.request(); request != nil && converge.Deleting(request) {
		// No decision on such a request is valid. Another is made once it has gone.
		return verdict{state: devportal.KeyPending, reason: "AwaitingApproval", message: "The key's APIKeyRequest is being deleted."}
	}
	if slices.ContainsFunc(w.decisions, func(a devportal.APIKeyApproval) bool { return !a.Spec.Approved }) {
		return verdict{state: devportal.KeyDenied, reason: "Denied", message: "The product's owner denied the request."}
	}

	// A person's decision replaces an automatic one, whichever came first.
	auto := in(w.product.Namespace, w.autoApprovals)
	onRecord := auto != nil && !approval.Outlived(auto, w.key)
	automatic := len(w.decisions) == 0 && (onRecord || w.product.Spec.ApprovalMode == devportal.ApprovalAutomatic)
	if len(w.decisions) == 0 && !automatic {
		return verdict{state: devportal.KeyPending, reason: "AwaitingApproval", message: "The product's owner has not decided yet."}
	}
	until, expires := expiry(w.key)
	if expires && !now.Before(until) {
		return verdict{state: devportal.KeyExpired, reason: "KeyExpired", message: "The key's expiry has passed.", automatic: automatic}
	}
	return verdict{state: devportal.KeyApproved, reason: "Approved", message: "The key is approved.", automatic: automatic, until: until}
}

// obstacle returns the first reason why the key is Failed, or "". Free text is
// cut short, because the server refuses a condition with a very long message.
func obstacle(w *world) (reason, message string) {
	spec := w.key.Spec
	_, expires := expiry(w.key)
	switch {
	case len(w.key.Name) > maxNameLength, len(spec.APIProductRef.Name) > maxNameLength:
		return "NameTooLong", fmt.Sprintf("The names of a key and of its product may have at most %d characters.", maxNameLength)
	case spec.ExpiresAt != "" && !expires:
		return "InvalidSpec", "expiresAt is not an RFC 3339 time."
	case apivalidation.ValidateAnnotationsSize(secretAnnotations(w.key)) != nil:
		return "InvalidSpec", "planTier and requestedBy.userId are too long for a Secret's annotations."
	case w.enforcementNamespace == "":
		return "KuadrantNotFound", "No Kuadrant exists."
	case w.product == nil:
		return "APIProductNotFound", fmt.Sprintf("APIProduct %.320q does not exist.", names.Product(w.key).String())
	case converge.Deleting(w.product):
		return "APIProductDeleting", "The APIProduct is being deleted."
	case spec.SecretRef.Name == "":
		return "SecretRefEmpty", "secretRef.name is empty."
	case w.value == nil:
		return "SecretNotFound", fmt.Sprintf("Secret %.253q does not exist.", spec.SecretRef.Name)
	}
	value, present := w.value.Data[valueEntry]
	rule := apiKeyRule(w.product)
	switch {
	case !present:
		return "SecretAPIKeyNotFound", "The Secret has no api_key entry."
	case len(value) == 0:
		return "SecretAPIKeyEmpty", "The Secret's api_key entry is empty."
	case w.product.Status.DiscoveredAuthScheme == nil:
		return "AuthSchemeNotFound", "No enforced AuthPolicy applies to the product."
	case rule == nil:
		return "APIKeyAuthSchemeNotFound", "The product's AuthPolicy has no API-key rule."
	case len(metavalidation.ValidateLabels(rule.AuthenticationSpec.Selector.MatchLabels, field.NewPath("matchLabels"))) > 0:
		return "APIKeyAuthSchemeInvalid", "The API-key rule selects labels that no Secret can have."
	}
	return "", ""
}

// expiry returns the key's expiry, if it has one that can be read.
func expiry(key *devportal.APIKey) (time.Time, bool) {
	// RFC 3339 and the API server allow a lower-case T and Z; Go does not.
	t, err := time.Parse(time.RFC3339, strings.ToUpper(string(key.Spec.ExpiresAt)))
	return t, err == nil
}
