package envtest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/reconverge/reconverge/internal/proc"
)

const (
	apiServerName = "kube-apiserver"
	condaVersion  = "1.34.3"
)

// Assets returns the folder of kube-apiserver and kubectl, and installs them
// first if need be. log, which may be nil, is told of that.
func Assets(ctx context.Context, log func(string)) (dir string, err error) {
	if dir := os.Getenv("KUBEBUILDER_ASSETS"); dir != "" {
		if _, err := exec.LookPath(dir + "/" + apiServerName); err != nil {
			return "", fmt.Errorf("KUBEBUILDER_ASSETS is %s, which has no executable %s: correct it, or unset it to have one installed", dir, apiServerName)
		}
		return filepath.Abs(dir)
	}
	if micromamba, err := exec.LookPath("micromamba"); err == nil {
		return cached(ctx, log, condaSource(micromamba))
	}
	return cached(ctx, log, downloadSource(releaseIndex))
}

// source is somewhere to get the binaries from.
type source struct {
	folder, description string
	// program is the binary that it is wanted for.
	program string
	// install fills prefix/bin. prefix does not exist yet.
	install func(ctx context.Context, prefix string) error
}

// cached installs from a source once, however many invocations ask at one time.
func cached(ctx context.Context, log func(string), from source) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find a folder for the control plane's binaries: %w", err)
	}
	prefix := filepath.Join(cache, "reconverge", from.folder+"-"+runtime.GOOS+"-"+runtime.GOARCH)
	bin, marker := filepath.Join(prefix, "bin"), filepath.Join(prefix, "installed")
	installed := func() bool { return exists(marker) && exists(filepath.Join(bin, from.program)) }
	if installed() {
		return bin, nil
	}

	if err := os.MkdirAll(filepath.Dir(prefix), 0o755); err != nil {
		return "", err
	}
	lock := flock.New(prefix + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	defer lock.Close()
	if installed() {
		return bin, nil
	}

	if log != nil {
		log(fmt.Sprintf("installing %s in %s", from.description, prefix))
	}
	if err := os.RemoveAll(prefix); err != nil { // What an interrupted installation left.
		return "", err
	}
	if err := from.install(ctx, prefix); err != nil {
		return "", fmt.Errorf("install %s (or set KUBEBUILDER_ASSETS to a folder that has %s): %w", from.description, from.program, err)
	}
	return bin, os.WriteFile(marker, nil, 0o644)
}

func condaSource(micromamba string) source {
	install := func(ctx context.Context, prefix string) error {
		command := []string{
			micromamba, "create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge",
			"kubernetes-server=" + condaVersion, "kubernetes-client=" + condaVersion,
		}
		p, err := proc.Start(proc.Spec{Command: command, Env: os.Environ()})
		if err != nil {
			return err
		}
		defer p.Stop(0)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-p.Done():
		}
		if p.ExitCode() != 0 {
			return fmt.Errorf("%s: %s:\n%s", strings.Join(command, " "), p.State(), p.Tail())
		}
		return nil
	}
	return source{"conda-" + condaVersion, "Kubernetes " + condaVersion + " from conda-forge", apiServerName, install}
}
