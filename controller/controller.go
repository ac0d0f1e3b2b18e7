// Package controller is the reference APIKey controller. Its end state depends
// on its inputs and on the decisions on record, never on their order.
package controller

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	devportal "github.com/reconverge/reconverge/controller/api/v1alpha1"
	"github.com/reconverge/reconverge/controller/internal/approval"
	"github.com/reconverge/reconverge/controller/internal/converge"
	"github.com/reconverge/reconverge/controller/internal/index"
	"github.com/reconverge/reconverge/controller/internal/key"
	kuadrantv1 "github.com/reconverge/reconverge/controller/internal/kuadrant/v1"
	kuadrantv1alpha1 "github.com/reconverge/reconverge/controller/internal/kuadrant/v1alpha1"
	kuadrantv1beta1 "github.com/reconverge/reconverge/controller/internal/kuadrant/v1beta1"
	"github.com/reconverge/reconverge/controller/internal/product"
)

// AddToScheme registers every kind that the controller reads or writes.
func AddToScheme(s *runtime.Scheme) error {
	builder := runtime.NewSchemeBuilder(
		corev1.AddToScheme,
		gatewayv1.Install,
		devportal.AddToScheme,
		kuadrantv1.AddToScheme,
		kuadrantv1alpha1.AddToScheme,
		kuadrantv1beta1.AddToScheme,
	)
	return builder.AddToScheme(s)
}

// Setup adds the controller to a manager that has not started, and whose scheme
// has been through [AddToScheme]. It fails if a CRD is not installed.
func Setup(mgr manager.Manager) error {
	// Nothing here waits on the context before the manager starts.
	ctx := context.Background()
	if err := index.Register(ctx, mgr.GetFieldIndexer()); err != nil {
		return err
	}
	for _, loop := range []converge.Loop{product.Loop(), key.Loop(), key.StrayLoop(), approval.Loop()} {
		if err := loop.AddTo(ctx, mgr); err != nil {
			return err
		}
	}
	return nil
}
