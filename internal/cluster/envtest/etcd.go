package envtest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/reconverge/reconverge/internal/proc"
)

// oldestEtcd is the first 3.5 release with which kube-apiserver trusts watch progress, as streaming lists need.
var oldestEtcd = version.MustParseGeneric("3.5.13")

const (
	// etcd wants host:port even of a socket, and makes that the file's name.
	clientSocket = "etcd:0"
	peerSocket   = "peer:0"
)

func (p *Provider) startEtcd(ctx context.Context, assets, dir string) (url string, stop func(), err error) {
	binary := filepath.Join(assets, etcdName)
	switch {
	case p.options.Etcd != nil:
		return p.runEmbeddedEtcd(dir)
	case isRecentEtcd(ctx, binary):
		return runEtcd(ctx, binary, dir)
	case p.options.BuildEtcd:
		return p.runBuiltEtcd(ctx, dir)
	default:
		return "", nil, fmt.Errorf("%s has no etcd %s or later: set KUBEBUILDER_ASSETS to a folder that has one", assets, oldestEtcd)
	}
}

// runEmbeddedEtcd takes its descriptors from those of this process.
func (p *Provider) runEmbeddedEtcd(dir string) (url string, stop func(), err error) {
	var stopEtcd func()
	if err = checkDescriptors(p.embedded.Add(1)); err == nil {
		url, stopEtcd, err = p.options.Etcd(dir)
	}
	if err != nil {
		p.embedded.Add(-1)
		return "", nil, err
	}
	return url, func() { stopEtcd(); p.embedded.Add(-1) }, nil
}

func isRecentEtcd(ctx context.Context, binary string) bool {
	output, err := exec.CommandContext(ctx, binary, "--version").Output()
	if err != nil {
		return false
	}
	firstLine, _, _ := strings.Cut(string(output), "\n")
	found, err := version.ParseGeneric(strings.TrimPrefix(firstLine, "etcd Version:"))
	return err == nil && found.AtLeast(oldestEtcd)
}

func runEtcd(ctx context.Context, binary, dir string) (url string, stop func(), err error) {
	return awaitEtcd(ctx, proc.Spec{Dir: dir, Command: []string{
		binary, "--data-dir=data", "--unsafe-no-fsync", "--log-level=error",
		"--listen-client-urls=unix://" + clientSocket, "--advertise-client-urls=unix://" + clientSocket,
		"--listen-peer-urls=unix://" + peerSocket, "--initial-advertise-peer-urls=unix://" + peerSocket,
		"--initial-cluster=default=unix://" + peerSocket,
		"--heartbeat-interval=50", "--election-timeout=250", "--snapshot-count=1000",
	}}, filepath.Join(dir, clientSocket))
}

func awaitEtcd(ctx context.Context, spec proc.Spec, socket string) (url string, stop func(), err error) {
	server, err := proc.Start(spec)
	if err != nil {
		return "", nil, err
	}
	if err := await(ctx, "etcd", server, func(context.Context) bool { return exists(socket) }); err != nil {
		server.Stop(0)
		return "", nil, err
	}
	return "unix://" + socket, func() { server.Stop(0) }, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
