package envtest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"time"

	"k8s.io/client-go/rest"

	"github.com/reconverge/reconverge/internal/proc"
)

const (
	startLimit   = 3 * time.Minute
	pollInterval = 25 * time.Millisecond
)

var errEnded = errors.New("ended while starting")

// apiServerFlags are the same for every server. docs/clusters.md gives the reasons.
var apiServerFlags = []string{
	"--bind-address=127.0.0.1",
	"--advertise-address=127.0.0.1",
	"--endpoint-reconciler-type=none",
	"--service-cluster-ip-range=10.0.0.0/16",
	"--allow-privileged=true",

	"--tls-cert-file=" + certFile,
	"--tls-private-key-file=" + keyFile,
	"--token-auth-file=" + tokenFile,
	"--anonymous-auth=false",
	"--authorization-mode=RBAC",
	"--service-account-issuer=https://kubernetes.default.svc",
	"--service-account-key-file=" + signingKeyFile,
	"--service-account-signing-key-file=" + signingKeyFile,
	"--kubelet-client-certificate=" + certFile,
	"--kubelet-client-key=" + keyFile,
	"--kubelet-preferred-address-types=InternalDNS",

	"--watch-cache=false",
	"--enable-priority-and-fairness=false",
	"--max-requests-inflight=0",
	"--max-mutating-requests-inflight=0",
	"--etcd-compaction-interval=1m",
	"--etcd-count-metric-poll-period=0",
	"--etcd-db-metric-poll-interval=0",
	"--profiling=false",
}

// readyPaths all answer once a server is ready. It makes its namespaces in the background.
var readyPaths = []string{
	"/readyz",
	"/api/v1/namespaces/default",
	"/api/v1/namespaces/kube-system",
	"/api/v1/namespaces/kube-public",
	"/api/v1/namespaces/kube-node-lease",
}

func startAPIServer(assets, dir, etcdURL, proxyURL string, host proc.Host, flags []string) (*rest.Config, *proc.Process, error) {
	cfg, err := writeCredentials(dir)
	if err != nil {
		return nil, nil, fmt.Errorf("write the API server's credentials: %w", err)
	}
	port, err := proc.FreePort()
	if err != nil {
		return nil, nil, err
	}
	cfg.Host = "https://127.0.0.1:" + strconv.Itoa(port)

	command := []string{filepath.Join(assets, apiServerName), "--etcd-servers=" + etcdURL, "--secure-port=" + strconv.Itoa(port)}
	// Servers outnumber the CPUs, so one that spreads over all of them only spends more on waking its threads.
	env := []string{"GOGC=200", "GOMAXPROCS=" + strconv.Itoa(max(1, runtime.GOMAXPROCS(0)/2)), "HTTPS_PROXY=" + proxyURL, "SSL_CERT_FILE=" + rootsFile}
	server, err := proc.Start(proc.Spec{Command: slices.Concat(command, apiServerFlags, flags), Dir: dir, Env: env, Host: host})
	return cfg, server, err
}

func awaitAPIServer(ctx context.Context, cfg *rest.Config, server *proc.Process) error {
	client, err := rest.HTTPClientFor(cfg)
	if err != nil {
		return err
	}
	return await(ctx, apiServerName, server, func(ctx context.Context) bool {
		for _, path := range readyPaths {
			if !answers(ctx, client, cfg.Host+path) {
				return false
			}
		}
		return true
	})
}

func answers(ctx context.Context, client *http.Client, url string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return false
	}
	response, err := client.Do(request)
	if err != nil {
		return false
	}
	response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// await polls until a process is ready. If it never is, the error has its last output.
func await(ctx context.Context, name string, p *proc.Process, ready func(context.Context) bool) error {
	limited, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	for !ready(limited) {
		select {
		case <-p.Done():
			return fmt.Errorf("%s %w (%s):\n%s", name, errEnded, p.State(), p.Tail())
		case <-limited.Done():
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return fmt.Errorf("%s was not ready after %s:\n%s", name, startLimit, p.Tail())
		case <-time.After(pollInterval):
		}
	}
	return nil
}
