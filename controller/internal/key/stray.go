package key

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconverge/reconverge/controller/internal/converge"
	"github.com/reconverge/reconverge/controller/internal/index"
	kuadrantv1beta1 "github.com/reconverge/reconverge/controller/internal/kuadrant/v1beta1"
	"github.com/reconverge/reconverge/controller/internal/names"
)

// StrayLoop returns the loop that deletes Secrets in the enforcement namespace
// which are labelled as a key's, under a name that no key could give them.
func StrayLoop() converge.Loop {
	return converge.Loop{
		Name: "stray-secret",
		Sync: syncStray,
		Triggers: []converge.Trigger{
			{Kind: &corev1.Secret{}},
			{Kind: &kuadrantv1beta1.Kuadrant{}, FanOut: markedSecrets},
		},
	}
}

// markedSecrets looks in every namespace: when one Kuadrant goes, another's takes over.
func markedSecrets(ctx context.Context, r client.Reader, _ types.NamespacedName) ([]types.NamespacedName, error) {
	return index.Names(ctx, r, &corev1.SecretList{}, client.MatchingLabels{enforcementLabel: "true"})
}

func syncStray(ctx context.Context, api *converge.API, name types.NamespacedName) (time.Duration, error) {
	if _, ofKey := names.KeyOfSecret(name.Name); ofKey {
		return 0, nil
	}
	secret, err := converge.Find[corev1.Secret](ctx, api, name)
	if err != nil || secret == nil || !marked(secret) {
		return 0, err
	}
	namespace, err := enforcementNamespace(ctx, api)
	if err != nil || namespace != secret.Namespace {
		return 0, err
	}
	return 0, api.Delete(ctx, secret)
}
