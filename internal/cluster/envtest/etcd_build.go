package envtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/reconverge/reconverge/internal/proc"
)

const (
	ownModule = "github.com/reconverge/reconverge"
	// ownEtcdPackage is below the folder of ownModule.
	ownEtcdPackage = "internal/cluster/envtest/etcdserver"
	// ownEtcdFolder is to be renamed when a cached build will no longer do.
	ownEtcdFolder = "etcd-3.7-3"

	stockEtcdModule  = "go.etcd.io/etcd/server/v3"
	stockEtcdVersion = "v3.7.4"
)

// runBuiltEtcd gives a test binary an etcd without linking one, wherever it is run.
func (p *Provider) runBuiltEtcd(ctx context.Context, dir string) (url string, stop func(), err error) {
	own := source{ownEtcdFolder, "etcd from the source of " + ownModule, etcdName, buildOwnEtcd}
	stock := source{"stock-etcd-" + stockEtcdVersion, "etcd from its Go module", etcdName, buildStockEtcd}
	sources := []source{own, stock}
	if _, err := exec.LookPath("go"); err != nil {
		sources = append(sources, downloadSource(releaseIndex, defaultSeries))
	}
	bin, err := firstCached(ctx, p.options.Log, sources...)
	if err != nil {
		return "", nil, err
	}
	binary := filepath.Join(bin, etcdName)
	if ownBin, _ := own.installed(); bin != ownBin {
		return runEtcd(ctx, binary, dir)
	}
	return awaitEtcd(ctx, proc.Spec{Command: []string{binary, dir}, Env: []string{"GOGC=400", "GOMAXPROCS=1"}}, filepath.Join(dir, "etcd"))
}

// buildOwnEtcd builds in this module's own folder, because the go.sum of a module that imports it need not cover etcd.
func buildOwnEtcd(ctx context.Context, prefix string) error {
	module, err := findOwnModule(ctx)
	if err != nil {
		return err
	}
	return buildEtcd(ctx, module, "./"+ownEtcdPackage, prefix, "-mod=readonly")
}

// findOwnModule looks where this program was compiled from, and then asks the module of the working directory.
func findOwnModule(ctx context.Context) (string, error) {
	isWhole := func(dir string) bool { return filepath.IsAbs(dir) && exists(filepath.Join(dir, ownEtcdPackage)) }
	_, file, _, _ := runtime.Caller(0)
	if dir := filepath.Join(file, "../../../.."); isWhole(dir) {
		return dir, nil
	}
	dir, err := goCommand(ctx, "", os.Environ(), "list", "-m", "-f={{.Dir}}", ownModule)
	if err == nil && !isWhole(dir) {
		err = errors.New("the source is vendored, and so lacks it")
	}
	return dir, err
}

// buildStockEtcd needs nothing of this module.
func buildStockEtcd(ctx context.Context, prefix string) error {
	module, err := proc.TempDir("etcd")
	if err != nil {
		return err
	}
	defer os.RemoveAll(module)
	requirement := fmt.Sprintf("module scratch\n\nrequire %s %s\n", stockEtcdModule, stockEtcdVersion)
	if err := os.WriteFile(filepath.Join(module, "go.mod"), []byte(requirement), 0o600); err != nil {
		return err
	}
	return buildEtcd(ctx, module, stockEtcdModule, prefix, "-mod=mod")
}

func buildEtcd(ctx context.Context, module, program, prefix, mode string) error {
	env := append(os.Environ(), "GOWORK=off")
	_, err := goCommand(ctx, module, env, "build", mode, "-buildvcs=false", "-o", filepath.Join(prefix, "bin", etcdName), program)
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
