package envtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/reconverge/reconverge/internal/proc"
)

const (
	ownModule     = "github.com/reconverge/reconverge"
	builtEtcdName = "etcd"
	// builtEtcdFolder is to be renamed when a cached build will no longer do.
	builtEtcdFolder = "etcd-3.7-3"
)

// runBuiltEtcd gives a test binary this module's etcd without linking it.
func (p *Provider) runBuiltEtcd(ctx context.Context, dir string) (url string, stop func(), err error) {
	bin, err := cached(ctx, p.options.Log, source{builtEtcdFolder, "etcd from its Go module", builtEtcdName, buildEtcd})
	if err != nil {
		return "", nil, err
	}
	return awaitEtcd(ctx, proc.Spec{Command: []string{filepath.Join(bin, builtEtcdName), dir}, Env: []string{"GOGC=400", "GOMAXPROCS=1"}}, filepath.Join(dir, "etcd"))
}

// buildEtcd builds in this module's own folder, because the go.sum of a module that imports it need not cover etcd.
func buildEtcd(ctx context.Context, prefix string) error {
	module, err := goCommand(ctx, "", os.Environ(), "list", "-m", "-f={{.Dir}}", ownModule)
	if err != nil {
		return err
	}
	if module == "" {
		return errors.New("the source of " + ownModule + " is vendored, and so lacks it")
	}
	env := append(os.Environ(), "GOWORK=off")
	_, err = goCommand(ctx, module, env, "build", "-buildvcs=false", "-o", filepath.Join(prefix, "bin", builtEtcdName), "./internal/envtest/etcdserver")
	return err
}

func goCommand(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	var stderr strings.Builder
	command := exec.CommandContext(ctx, "go", args...)
	command.Dir, command.Env, command.Stderr = dir, env, &stderr
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w:\n%s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(output)), nil
}
