package outside

import (
	"testing"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/reconverge/reconverge/harness"
)

func TestConverges(t *testing.T) {
	harness.Suite{
		Setup: func(mgr ctrl.Manager) error { return (&Reconciler{mgr.GetClient()}).SetupWithManager(mgr) },
	}.ExploreFiles(t, "samples")
}
