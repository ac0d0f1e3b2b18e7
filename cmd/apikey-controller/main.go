// Command apikey-controller runs the reference APIKey controller.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net/http"
	"os"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/healthz"

	"github.com/reconverge/reconverge/controller"
)

func main() {
	options := ctrl.Options{
		Scheme:           runtime.NewScheme(),
		Cache:            cache.Options{DefaultTransform: cache.TransformStripManagedFields()},
		LeaderElectionID: "apikey-controller.devportal.kuadrant.io",
		// Safe because the process ends when the manager does.
		LeaderElectionReleaseOnCancel: true,
	}
	// controller-runtime adds --kubeconfig.
	flag.StringVar(&options.Metrics.BindAddress, "metrics-bind-address", "0", "`address` that serves /metrics over plain HTTP; 0 is off")
	flag.StringVar(&options.HealthProbeBindAddress, "health-probe-bind-address", "0", "`address` that serves /healthz and /readyz; 0 is off")
	flag.BoolVar(&options.LeaderElection, "leader-elect", false, "act only while holding the Lease, so that several replicas can run")
	flag.StringVar(&options.LeaderElectionNamespace, "leader-election-namespace", "", "`namespace` of the Lease (default: the pod's)")
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "unexpected argument %q\n", flag.Arg(0))
		flag.Usage()
		os.Exit(2)
	}

	logger := logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, nil))
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)
	if err := run(options); err != nil {
		logger.Error(err, "Exiting")
		os.Exit(1)
	}
}

func run(options ctrl.Options) error {
	ctx := ctrl.SetupSignalHandler()
	config, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	if err := controller.AddToScheme(options.Scheme); err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(config, options)
	if err != nil {
		return err
	}
	cacheSynced := func(r *http.Request) error {
		if !mgr.GetCache().WaitForCacheSync(r.Context()) {
			return errors.New("the cache has not synced")
		}
		return nil
	}
	if err := errors.Join(
		controller.Setup(mgr),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("cache", cacheSynced),
	); err != nil {
		return err
	}
	return mgr.Start(ctx)
}
