package tap_test

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/tap"
	"github.com/reconverge/reconverge/internal/tap/inject"
	"github.com/reconverge/reconverge/internal/testkit/testenv"
)

// BenchmarkGet compares one request to a real API server with and without the tap.
func BenchmarkGet(b *testing.B) {
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	defer proc.Cleanup()
	provider := testenv.Provider()
	defer provider.Close()
	server, stop, err := provider.Start(ctx)
	check(err)
	defer stop()
	recorder := trace.NewRecorder(func() time.Duration { return 0 })
	wire, err := tap.New(tap.Options{Upstream: server, Recorder: recorder, Faults: inject.New(recorder), KindOf: kindOf})
	check(err)
	defer wire.Close()
	kubeconfig, err := wire.Kubeconfig("one")
	check(err)
	socket, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	check(err)

	measure := func(name string, config rest.Config) {
		config.QPS = -1
		namespaces := kubernetes.NewForConfigOrDie(&config).CoreV1().Namespaces()
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := namespaces.Get(ctx, "kube-system", metav1.GetOptions{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	measure("direct", *server)
	measure("socket", *socket)
	measure("no-socket", rest.Config{Host: "http://tap.invalid", Transport: wire.RoundTripper("one")})
}
