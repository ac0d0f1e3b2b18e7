package chaos_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/reconverge/reconverge/internal/cluster/kind"
	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/run"
	"github.com/reconverge/reconverge/internal/run/chaosmesh"
)

const (
	chartRepository = "https://charts.chaos-mesh.org"
	chartVersion    = "2.8.0"

	howToGetIt = `There are two ways to get it:
  - With a network and helm on PATH, "make chaos" installs it in a cluster of its own.
  - Install it in a kind cluster, as docs/kind.md shows, and run "make chaos RECONVERGE_KIND_CLUSTER=NAME".`

	noDaemon = "no daemon of Chaos Mesh is ready on the nodes"
	noNetem  = "the kernel has no netem"
)

func stop(format string, args ...any) {
	GinkgoHelper()
	Fail("There is no Chaos Mesh to test with: " + fmt.Sprintf(format, args...) + "\n" + howToGetIt)
}

func helm(ctx context.Context, args ...string) error {
	if output, err := exec.CommandContext(ctx, "helm", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("helm %s: %w\n%s", strings.Join(args, " "), err, strings.TrimSpace(string(output)))
	}
	return nil
}

// fetchChart comes before the cluster is created, so that a missing network costs no time.
func fetchChart(ctx context.Context) (archive string) {
	dir, err := proc.TempDir("chart")
	Expect(err).NotTo(HaveOccurred())
	if err := helm(ctx, "pull", "chaos-mesh", "--repo", chartRepository, "--version", chartVersion, "--destination", dir); err != nil {
		stop("its Helm chart cannot be fetched.\n%v", err)
	}
	return filepath.Join(dir, "chaos-mesh-"+chartVersion+".tgz")
}

func install(ctx context.Context, chart string) {
	text, err := provider.Kubeconfig()
	Expect(err).NotTo(HaveOccurred())
	kubeconfig := filepath.Join(filepath.Dir(chart), "kubeconfig")
	Expect(os.WriteFile(kubeconfig, []byte(text), 0o600)).To(Succeed())
	notice("installing Chaos Mesh " + chartVersion)
	if err := helm(ctx, "install", "chaos-mesh", chart, "--kubeconfig", kubeconfig, "--kube-context", "kind-"+provider.Name(),
		"--namespace", "chaos-mesh", "--create-namespace", "--values", "scenarios/chaos/helm-values.yaml", "--wait", "--timeout", "10m"); err != nil {
		stop("its Helm chart cannot be installed.\n%v", err)
	}
}

func requireCluster(ctx context.Context, name string) {
	named, err := kind.New(ctx, kind.Options{Name: name})
	Expect(err).NotTo(HaveOccurred())
	if !named.Site().Borrowed {
		stop("there is no kind cluster named %s.", name)
	}
}

// requireAnswer tells a running Chaos Mesh from its CRDs alone, wherever its controller manager runs.
func requireAnswer(ctx context.Context) {
	probe, err := scenariofile.LoadObjects("scenarios/chaos/kill-nothing.yaml")
	Expect(err).NotTo(HaveOccurred())
	_, err = chaosmesh.Runner{}.Run(ctx, run.Trial{
		Experiment: scenario.Experiment{Manifest: probe}, Config: config, Note: notice,
		Wait: func(_ context.Context, span time.Duration) error { time.Sleep(span); return nil },
	})
	if !strings.Contains(fmt.Sprint(err), "selected nothing") {
		stop("it does not answer in the cluster %s.\n%v", provider.Name(), err)
	}
}

func needDaemon(ctx context.Context) {
	sets, err := kubernetes.NewForConfigOrDie(config).AppsV1().DaemonSets("").
		List(ctx, metav1.ListOptions{LabelSelector: "app.kubernetes.io/component=chaos-daemon"})
	Expect(err).NotTo(HaveOccurred())
	if !slices.ContainsFunc(sets.Items, func(set appsv1.DaemonSet) bool { return set.Status.NumberReady > 0 }) {
		Skip(noDaemon)
	}
}

// needNetem skips only where the kernel, which kind's nodes share, itself says that it has none.
func needNetem() {
	packed, _ := os.ReadFile("/proc/config.gz")
	if reader, err := gzip.NewReader(bytes.NewReader(packed)); err == nil &&
		bytes.Contains(must(io.ReadAll(reader)), []byte("# CONFIG_NET_SCH_NETEM is not set")) {
		Skip(noNetem)
	}
}
