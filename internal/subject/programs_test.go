package subject_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
)

const ready = "ready"

// programs are the controllers of these tests.
var programs = map[string]func(){
	"panics":            func() { map[string]func(){"here": panicHere, "there": panicThere}[os.Args[1]]() },
	"panics on SIGTERM": func() { awaitSIGTERM(); panicHere() },
	"logs a panic and lives": func() {
		fmt.Println("panic: only a line of the log")
		awaitSIGTERM()
	},
	"recovers": func() {
		utilruntime.ReallyCrash = false
		for _, fail := range []func(){panicHere, panicThere, panicHere} {
			func() {
				defer utilruntime.HandleCrashWithContext(klog.NewContext(ctx, loggers[os.Args[1]]()))
				fail()
			}()
		}
	},
	"distrusts": func() {
		config := kubeconfig()
		config.CAData = nil
		_, err := kubernetes.NewForConfigOrDie(config).ServerVersion()
		fmt.Println(err)
		awaitSIGTERM()
	},
	"reads its certificate": func() {
		dir := os.Args[1]
		pair := orPanic(tls.LoadX509KeyPair(filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key")))
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(orPanic(os.ReadFile(filepath.Join(dir, "ca.crt"))))
		chain := orPanic(pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: "127.0.0.1"}))[0]
		fmt.Println("chain of", len(chain), "authority", pair.Leaf.IsCA)
	},
	"leads": func() {
		client := kubernetes.NewForConfigOrDie(kubeconfig()).CoordinationV1()
		for _, name := range []string{"own", "lost"} {
			lock := resourcelock.LeaseLock{LeaseMeta: metav1.ObjectMeta{Namespace: "default", Name: name}, Client: client}
			orPanic(0, lock.Create(ctx, resourcelock.LeaderElectionRecord{HolderIdentity: "me", LeaseDurationSeconds: 15, RenewTime: metav1.Now()}))
		}
		orPanic(client.Leases("default").Patch(ctx, "labelled", types.MergePatchType, []byte(`{"metadata": {"labels": {"seen": "yes"}}}`), metav1.PatchOptions{}))
		awaitSIGTERM()
	},
}

var loggers = map[string]func() logr.Logger{
	"klog":        klog.Background,
	"zap":         func() logr.Logger { return zap.New() },
	"zap console": func() logr.Logger { return zap.New(zap.UseDevMode(true)) },
	"slog":        func() logr.Logger { return logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, nil)) },
	"funcr":       func() logr.Logger { return funcr.New(func(_, line string) { fmt.Println(line) }, funcr.Options{}) },
}

func panicHere()  { _ = time.NewTicker(0) }
func panicThere() { _ = time.NewTicker(0) }

const panicMessage = "panic: non-positive interval for NewTicker"

func awaitSIGTERM() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM)
	fmt.Println(ready)
	<-signals
}

func kubeconfig() *rest.Config {
	return orPanic(clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG")))
}

func orPanic[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
