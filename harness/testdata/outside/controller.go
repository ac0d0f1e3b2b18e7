// Package outside is an operator in a module of its own. It reads Secrets, and forgets to watch them.
package outside

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Reconciler notes in a ConfigMap whether the Secret that it names exists.
type Reconciler struct{ client.Client }

func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Complete(r)
}

func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var config corev1.ConfigMap
	if err := r.Get(ctx, request.NamespacedName, &config); err != nil || config.Data["secret"] == "" {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	err := r.Get(ctx, client.ObjectKey{Namespace: config.Namespace, Name: config.Data["secret"]}, &corev1.Secret{})
	if client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	}
	if config.Data["state"] = "ready"; err != nil {
		config.Data["state"] = "waiting"
	}
	return ctrl.Result{}, r.Update(ctx, &config)
}
