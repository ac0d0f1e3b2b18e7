package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/reconverge/reconverge/internal/cluster/envtest"
)

// Kuttl returns the path of a real kuttl, and the NAME=VALUE additions to its environment. It fills the empty folder
// assets with kube-apiserver, kubectl and etcd. root is the repository's. Both paths may be relative.
func Kuttl(ctx context.Context, root, assets string) (kuttl string, env []string, err error) {
	run := func(args ...string) (string, error) {
		command := exec.CommandContext(ctx, args[0], args[1:]...)
		command.Dir, command.Stderr = root, os.Stderr
		output, err := command.Output()
		if err != nil {
			return "", fmt.Errorf("%s: %w", strings.Join(args, " "), err)
		}
		return strings.TrimSpace(string(output)), nil
	}
	if assets, err = filepath.Abs(assets); err != nil {
		return "", nil, err
	}
	kubernetes, err := envtest.Assets(ctx, nil)
	if err != nil {
		return "", nil, err
	}
	for _, program := range []string{"kube-apiserver", "kubectl"} {
		if err := os.Symlink(filepath.Join(kubernetes, program), filepath.Join(assets, program)); err != nil {
			return "", nil, err
		}
	}
	if _, err := run("go", "build", "-buildvcs=false", "-o", filepath.Join(assets, "etcd"), "./hack/etcd"); err != nil {
		return "", nil, err
	}
	kuttl, err = run("hack/kuttl")
	// kuttl's own 20 s are too few for a busy machine.
	return kuttl, []string{
		"KUBEBUILDER_ASSETS=" + assets, "KUBEBUILDER_CONTROLPLANE_START_TIMEOUT=5m", "KUBEBUILDER_CONTROLPLANE_STOP_TIMEOUT=2m",
	}, err
}
