package key

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	devportal "github.com/reconverge/reconverge/controller/api/v1alpha1"
	"github.com/reconverge/reconverge/controller/internal/approval"
	"github.com/reconverge/reconverge/controller/internal/converge"
	"github.com/reconverge/reconverge/controller/internal/index"
	kuadrantv1beta1 "github.com/reconverge/reconverge/controller/internal/kuadrant/v1beta1"
	"github.com/reconverge/reconverge/controller/internal/names"
)

// world is all that bears on one key. What does not exist is nil or empty.
type world struct {
	name types.NamespacedName

	// key is nil too while it is being deleted.
	key                  *devportal.APIKey
	enforcementNamespace string
	product              *devportal.APIProduct
	route                *gatewayv1.HTTPRoute
	value                *corev1.Secret
	// decisions are those that people made on this key, in its product's namespace.
	decisions []devportal.APIKeyApproval

	// The key's children, from every namespace: its product or the Kuadrant may have moved.
	requests      []devportal.APIKeyRequest
	autoApprovals []devportal.APIKeyApproval
	secrets       []corev1.Secret
}

func observe(ctx context.Context, api *converge.API, name types.NamespacedName) (*world, error) {
	w := &world{name: name}
	if err := w.readChildren(ctx, api); err != nil {
		return nil, err
	}
	if err := w.readInputs(ctx, api); err != nil {
		return nil, err
	}
	return w, nil
}

func (w *world) readChildren(ctx context.Context, api *converge.API) error {
	var requests devportal.APIKeyRequestList
	if err := api.List(ctx, &requests, index.Named(names.Request(w.name))); err != nil {
		return err
	}
	var approvals devportal.APIKeyApprovalList
	if err := api.List(ctx, &approvals, index.Named(names.AutoApproval(w.name))); err != nil {
		return err
	}
	var secrets corev1.SecretList
	if err := api.List(ctx, &secrets, index.Named(names.Secret(w.name))); err != nil {
		return err
	}
	w.requests, w.secrets = requests.Items, secrets.Items
	w.autoApprovals = slices.DeleteFunc(approvals.Items, func(a devportal.APIKeyApproval) bool { return !approval.IsAutomatic(&a) })
	return nil
}

func (w *world) readInputs(ctx context.Context, api *converge.API) (err error) {
	if w.enforcementNamespace, err = enforcementNamespace(ctx, api); err != nil {
		return err
	}
	key, err := converge.Find[devportal.APIKey](ctx, api, w.name)
	if err != nil || key == nil || converge.Deleting(key) {
		return err
	}
	w.key = key
	if w.value, err = converge.Find[corev1.Secret](ctx, api, names.Value(key)); err != nil {
		return err
	}
	if w.product, err = converge.Find[devportal.APIProduct](ctx, api, names.Product(key)); err != nil || w.product == nil {
		return err
	}
	if w.route, err = converge.Find[gatewayv1.HTTPRoute](ctx, api, names.Route(w.product)); err != nil {
		return err
	}
	w.decisions, err = decisionsOn(ctx, api, w.product.Namespace, names.Request(w.name))
	w.decisions = slices.DeleteFunc(w.decisions, func(a devportal.APIKeyApproval) bool { return approval.Outlived(&a, key) })
	return err
}

// decisionsOn lists the decisions that people made on a request.
func decisionsOn(ctx context.Context, api *converge.API, namespace, request string) ([]devportal.APIKeyApproval, error) {
	opts := []client.ListOption{client.InNamespace(namespace)}
	if api.Cached() {
		// The API server has no such index, so a live read takes the whole namespace.
		opts = append(opts, index.ForRequest(request))
	}
	var list devportal.APIKeyApprovalList
	if err := api.List(ctx, &list, opts...); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(list.Items, func(a devportal.APIKeyApproval) bool {
		return a.Spec.APIKeyRequestRef.Name != request || approval.IsAutomatic(&a)
	}), nil
}

// enforcementNamespace returns the first namespace, by name, that has a Kuadrant, or "".
func enforcementNamespace(ctx context.Context, r client.Reader) (string, error) {
	var list kuadrantv1beta1.KuadrantList
	if err := r.List(ctx, &list); err != nil {
		return "", err
	}
	first := ""
	for _, kuadrant := range list.Items {
		if first == "" || kuadrant.Namespace < first {
			first = kuadrant.Namespace
		}
	}
	return first, nil
}

// request returns the key's request in its product's namespace.
func (w *world) request() *devportal.APIKeyRequest { return in(w.product.Namespace, w.requests) }

// in returns the object that is in this namespace, or nil.
func in[T any, P interface {
	*T
	client.Object
}](namespace string, objects []T) *T {
	for i := range objects {
		if P(&objects[i]).GetNamespace() == namespace {
			return &objects[i]
		}
	}
	return nil
}
