package envtest

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/reconverge/reconverge/internal/clock"
	"github.com/reconverge/reconverge/internal/cluster/etcd"
	"github.com/reconverge/reconverge/internal/model/webhook"
	"github.com/reconverge/reconverge/internal/proc"
)

var _ = Describe("a server", Ordered, func() {
	var (
		provider *Provider
		cfg      *rest.Config
		dataDir  string
	)
	configMaps := func(cfg *rest.Config) typedcorev1.ConfigMapInterface {
		return kubernetes.NewForConfigOrDie(cfg).CoreV1().ConfigMaps("default")
	}
	tryList := func(cfg *rest.Config) error {
		_, err := configMaps(cfg).List(ctx, metav1.ListOptions{})
		return err
	}
	create := func(name string) *corev1.ConfigMap {
		created, err := configMaps(cfg).Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
		Expect(err).NotTo(HaveOccurred())
		return created
	}
	events := func(options metav1.ListOptions) <-chan watch.Event {
		stream, err := configMaps(cfg).Watch(ctx, options)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(stream.Stop)
		return stream.ResultChan()
	}

	BeforeAll(func() {
		provider = New(Options{Etcd: func(dir string) (string, func(), error) {
			dataDir = dir
			return etcd.Start(dir)
		}})
		DeferCleanup(provider.Close)
		var err error
		cfg, _, err = provider.Start(ctx)
		Expect(err).NotTo(HaveOccurred())
	})

	It("calls a webhook that has a certificate of ours and no caBundle", func() {
		pair, err := webhook.Serving("hooks.default.svc")
		Expect(err).NotTo(HaveOccurred())
		certificate, err := tls.X509KeyPair(pair.Certificate, pair.Key)
		Expect(err).NotTo(HaveOccurred())
		hook := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) }))
		hook.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
		hook.StartTLS()
		DeferCleanup(hook.Close)

		client := kubernetes.NewForConfigOrDie(cfg)
		Expect(client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Create(ctx, &admissionv1.ValidatingWebhookConfiguration{
			ObjectMeta: metav1.ObjectMeta{Name: "own"},
			Webhooks: []admissionv1.ValidatingWebhook{{
				Name: "secrets.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
				ClientConfig: admissionv1.WebhookClientConfig{URL: &hook.URL},
				Rules: []admissionv1.RuleWithOperations{{
					Operations: []admissionv1.OperationType{admissionv1.Create},
					Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"secrets"}},
				}},
			}},
		}, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
		Eventually(func() error {
			_, err := client.CoreV1().Secrets("default").Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{GenerateName: "s-"}}, metav1.CreateOptions{})
			return err
		}, "30s").Should(MatchError(ContainSubstring("status code 418")))
	})

	It("streams lists and resumes watches", func() {
		first := create("first")
		stream := events(metav1.ListOptions{SendInitialEvents: new(true), AllowWatchBookmarks: true, ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan})
		Eventually(stream, "1m").Should(Receive(HaveField("Object", HaveField("Name", "first"))))
		Eventually(stream, "1m").Should(Receive(HaveField("Object", HaveField("Annotations", HaveKey(metav1.InitialEventsAnnotationKey)))))
		create("second")
		Eventually(stream, "1m").Should(Receive(HaveField("Object", HaveField("Name", "second"))))

		var resumed watch.Event
		Eventually(events(metav1.ListOptions{ResourceVersion: first.ResourceVersion}), "1m").Should(Receive(&resumed))
		Expect(resumed.Object).To(HaveField("Name", "second"))
	})

	It("wants credentials, and holds users to RBAC", func() {
		Expect(tryList(rest.AnonymousClientConfig(cfg))).To(MatchError(apierrors.IsUnauthorized, "IsUnauthorized"))
		nobody := rest.CopyConfig(cfg)
		nobody.Impersonate.UserName = "nobody"
		Expect(tryList(nobody)).To(MatchError(apierrors.IsForbidden, "IsForbidden"))
	})

	It("keeps its files private, and leaves nothing after Close", func() {
		Expect(os.Stat(dataDir)).To(HaveField("Mode()", os.ModeDir|0o700))
		provider.Close()
		Expect(dataDir).NotTo(BeAnExistingFile())
		Expect(tryList(cfg)).NotTo(Succeed())
		Expect(provider.Start(ctx)).Error().To(MatchError(ContainSubstring("closed")))
	})
})

// gRPC drops a connection to etcd 40 s after its start if the time of day has gone back. The writes span that moment.
var _ = It("a server whose time of day is set back fails no write", func() {
	if err := clock.Check(); err != nil {
		Skip("it needs the virtual clock: " + err.Error())
	}
	provider, began := New(Options{Etcd: etcd.Start}), time.Now()
	defer provider.Close()
	cfg, _, err := provider.Start(ctx)
	Expect(err).NotTo(HaveOccurred())
	earlier, err := clock.New(began.Add(-time.Minute))
	Expect(err).NotTo(HaveOccurred())
	defer earlier.Close()
	earlier.Lead(provider.DialOf(cfg))
	cfg.QPS = -1
	maps, until := kubernetes.NewForConfigOrDie(cfg).CoreV1().ConfigMaps("default"), time.Now().Add(41*time.Second)
	// It looks only at a connection that is in use.
	idle, err := maps.Watch(ctx, metav1.ListOptions{FieldSelector: "metadata.name=none"})
	Expect(err).NotTo(HaveOccurred())
	defer idle.Stop()

	time.Sleep(time.Until(began.Add(40 * time.Second)))
	var writers errgroup.Group
	for range 64 {
		writers.Go(func() (err error) {
			for err == nil && time.Now().Before(until) {
				_, err = maps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: string(uuid.NewUUID())}}, metav1.CreateOptions{})
			}
			return err
		})
	}
	Expect(writers.Wait()).To(Succeed())
})

var _ = DescribeTable("a server starts whatever the length of TMPDIR", func(length int) {
	base, err := os.MkdirTemp("/tmp", "t")
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(os.RemoveAll, base)
	temp := filepath.Join(base, strings.Repeat("x", length-len(base)-1))
	Expect(os.Mkdir(temp, 0o700)).To(Succeed())
	proc.Cleanup()
	DeferCleanup(proc.Cleanup)
	GinkgoT().Setenv("TMPDIR", temp)
	provider := New(Options{Etcd: func(dir string) (string, func(), error) {
		Expect(len(filepath.Join(dir, clientSocket))).To(BeNumerically("<", 104), "the limit of macOS")
		return etcd.Start(dir)
	}})
	defer provider.Close()
	Expect(provider.Start(ctx)).Error().NotTo(HaveOccurred())
}, Entry("the longest that is used, which is more than that of macOS", 56), Entry("longer than a socket's path", 120))

var _ = Describe("a start that fails", func() {
	errBuiltIn := errors.New("the built-in etcd")
	builtIn := Options{Etcd: func(string) (string, func(), error) { return "", nil, errBuiltIn }}
	start := func(options Options, etcdVersion string) error {
		GinkgoT().Setenv("KUBEBUILDER_ASSETS", scripts(map[string]string{
			apiServerName: "echo bad flag; exit 1",
			"etcd":        `[ "$1" = --version ] && echo "etcd Version: ` + etcdVersion + `" && exit; echo supplied etcd; exit 1`,
		}))
		provider := New(options)
		defer provider.Close()
		_, _, err := provider.Start(ctx)
		return err
	}

	It("uses a supplied etcd only if it is recent, and there is no built-in one", func() {
		Expect(start(builtIn, "3.6.4")).To(MatchError(errBuiltIn))
		Expect(start(Options{}, "3.6.4")).To(MatchError(ContainSubstring("supplied etcd")))
		Expect(start(Options{}, "3.4.16")).To(MatchError(ContainSubstring("no etcd 3.5.13 or later")))
	})

	It("is tried again with a new server", func() {
		assets, err := Assets(ctx, nil)
		Expect(err).NotTo(HaveOccurred())
		GinkgoT().Setenv("KUBEBUILDER_ASSETS", scripts(map[string]string{
			apiServerName: fmt.Sprintf(`[ -e "$0.died" ] && exec '%s/%s' "$@"; : >"$0.died"; kill -9 $$`, assets, apiServerName),
		}))
		provider := New(Options{Etcd: etcd.Start})
		defer provider.Close()
		Expect(provider.Start(ctx)).Error().NotTo(HaveOccurred())
	})

	It("names a lack of file descriptors", func() {
		var limit syscall.Rlimit
		Expect(syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit)).To(Succeed())
		DeferCleanup(syscall.Setrlimit, syscall.RLIMIT_NOFILE, &limit)
		Expect(syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 400, Max: limit.Max})).To(Succeed())
		provider := New(Options{Etcd: func(string) (string, func(), error) { return "", func() {}, nil }})
		Expect(provider.runEmbeddedEtcd("")).Error().NotTo(HaveOccurred())
		_, stop, err := provider.runEmbeddedEtcd("")
		Expect(err).NotTo(HaveOccurred())
		Expect(provider.runEmbeddedEtcd("")).Error().To(MatchError(MatchRegexp("too few file descriptors: .* is 400, .* ulimit -n, or lower --jobs")))
		stop()
		Expect(provider.runEmbeddedEtcd("")).Error().NotTo(HaveOccurred())

		Expect(syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 100, Max: limit.Max})).To(Succeed())
		Expect(provider.Start(ctx)).Error().To(MatchError(ContainSubstring("too few file descriptors")))
	})

	It("shows the server's last output, and removes its files", func() {
		var dataDir string
		err := start(Options{Etcd: func(dir string) (string, func(), error) {
			dataDir = dir
			return etcd.Start(dir)
		}}, "3.4.16")
		Expect(err).To(MatchError(ContainSubstring("(exit status 1):\nbad flag")))
		Expect(dataDir).NotTo(BeAnExistingFile())
	})
})
