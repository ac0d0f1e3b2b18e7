// Package names derives the names of a key's children, and the key from them.
// A child is traced by its name because nobody can edit that.
package names

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	devportal "github.com/reconverge/reconverge/controller/api/v1alpha1"
)

const (
	secretPrefix = "devportal-"
	autoSuffix   = "-auto"
	// No object's name is longer.
	maxLength = 253
)

// Request is the name of the key's APIKeyRequest.
func Request(key types.NamespacedName) string {
	sum := sha256.Sum256([]byte(key.Namespace + "/" + key.Name))
	return fmt.Sprintf("%s-%s-%x", key.Namespace, key.Name, sum[:4])
}

// AutoApproval is the name of the key's automatic APIKeyApproval.
func AutoApproval(key types.NamespacedName) string { return Request(key) + autoSuffix }

// Secret is the name of the key's enforcement Secret.
func Secret(key types.NamespacedName) string { return secretPrefix + Request(key) }

// KeyOfRequest is the inverse of [Request].
func KeyOfRequest(request string) (types.NamespacedName, bool) {
	if len(request) > maxLength {
		return types.NamespacedName{}, false
	}
	// Any dash may be the one after the namespace; the hash tells which.
	joined := request[:max(strings.LastIndexByte(request, '-'), 0)]
	for i := range len(joined) {
		if joined[i] != '-' {
			continue
		}
		if key := (types.NamespacedName{Namespace: joined[:i], Name: joined[i+1:]}); Request(key) == request {
			return key, true
		}
	}
	return types.NamespacedName{}, false
}

// KeyOfAutoApproval is the inverse of [AutoApproval].
func KeyOfAutoApproval(approval string) (types.NamespacedName, bool) {
	if request, ok := strings.CutSuffix(approval, autoSuffix); ok {
		return KeyOfRequest(request)
	}
	return types.NamespacedName{}, false
}

// KeyOfSecret is the inverse of [Secret].
func KeyOfSecret(secret string) (types.NamespacedName, bool) {
	if request, ok := strings.CutPrefix(secret, secretPrefix); ok {
		return KeyOfRequest(request)
	}
	return types.NamespacedName{}, false
}

// Product names the product that a key refers to.
func Product(key *devportal.APIKey) types.NamespacedName {
	name := types.NamespacedName{Namespace: key.Spec.APIProductRef.Namespace, Name: key.Spec.APIProductRef.Name}
	if name.Namespace == "" {
		name.Namespace = key.Namespace
	}
	return name
}

// Value names the consumer's Secret, which holds a key's value.
func Value(key *devportal.APIKey) types.NamespacedName {
	return types.NamespacedName{Namespace: key.Namespace, Name: key.Spec.SecretRef.Name}
}

// Route names the HTTPRoute that a product refers to.
func Route(product *devportal.APIProduct) types.NamespacedName {
	return types.NamespacedName{Namespace: product.Namespace, Name: product.Spec.TargetRef.Name}
}

// Gateways names the parents of a route.
func Gateways(route *gatewayv1.HTTPRoute) []types.NamespacedName {
	gateways := make([]types.NamespacedName, len(route.Spec.ParentRefs))
	for i, parent := range route.Spec.ParentRefs {
		gateways[i] = types.NamespacedName{Namespace: route.Namespace, Name: string(parent.Name)}
		if parent.Namespace != nil {
			gateways[i].Namespace = string(*parent.Namespace)
		}
	}
	return gateways
}
