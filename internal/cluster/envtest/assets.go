package envtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/reconverge/reconverge/internal/proc"
)

const (
	apiServerName = "kube-apiserver"
	etcdName      = "etcd"
	markerName    = "installed"
	defaultSeries = "1.34"
	condaVersion  = "1.34.3"
)

// Assets returns the folder of kube-apiserver and kubectl, and installs them
// first if need be. log, which may be nil, is told of that.
func Assets(ctx context.Context, log func(string)) (dir string, err error) {
	return Options{Log: log}.Assets(ctx)
}

// Assets is [Assets] for the version that the options name.
func (o Options) Assets(ctx context.Context) (dir string, err error) {
	if dir := os.Getenv("KUBEBUILDER_ASSETS"); dir != "" && (o.Version == "" || isOfSeries(releaseIn(ctx, dir), o.Version)) {
		if _, err := exec.LookPath(dir + "/" + apiServerName); err != nil {
			return "", fmt.Errorf("KUBEBUILDER_ASSETS is %s, which has no executable %s: correct it, or unset it to have one installed", dir, apiServerName)
		}
		return filepath.Abs(dir)
	}
	version := cmp.Or(o.Version, defaultSeries)
	sources := []source{downloadSource(releaseIndex, version)}
	if micromamba, err := exec.LookPath("micromamba"); err == nil {
		// conda-forge lacks the server for some platforms.
		sources = slices.Insert(sources, 0, condaSource(micromamba, version, apiServerName))
	}
	return firstCached(ctx, o.Log, sources...)
}

var serverVersion = regexp.MustCompile(`v(\d+\.\d+\.\d+)`)

// releaseIn returns the version of the API server in a folder, as 1.34.3, or "" if it does not tell.
func releaseIn(ctx context.Context, assets string) string {
	printed, _ := exec.CommandContext(ctx, filepath.Join(assets, apiServerName), "--version").Output()
	return strings.TrimPrefix(serverVersion.FindString(string(printed)), "v")
}

// isOfSeries reports whether a release is the wanted one, or one of the wanted series.
func isOfSeries(release, wanted string) bool { return strings.HasPrefix(release+".", wanted+".") }

// source is somewhere to get the binaries from.
type source struct {
	folder, description string
	// program is the binary that it is wanted for.
	program string
	// install fills prefix/bin. prefix does not exist yet.
	install func(ctx context.Context, prefix string) error
}

// installed returns the folder of the source's binaries, or "" if the user has no cache, and whether they are in it.
func (s source) installed() (bin string, ok bool) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", false
	}
	prefix := filepath.Join(cache, "reconverge", s.folder+"-"+runtime.GOOS+"-"+runtime.GOARCH)
	bin = filepath.Join(prefix, "bin")
	return bin, exists(filepath.Join(prefix, markerName)) && exists(filepath.Join(bin, s.program))
}

// firstCached takes the first source that is installed, or else the first that can be.
func firstCached(ctx context.Context, log func(string), sources ...source) (string, error) {
	if _, err := os.UserCacheDir(); err != nil {
		return "", fmt.Errorf("find a folder for the control plane's binaries: %w", err)
	}
	for _, from := range sources {
		if bin, ok := from.installed(); ok {
			return bin, nil
		}
	}
	var failures []error
	for _, from := range sources {
		bin, err := cached(ctx, log, from)
		if err == nil || ctx.Err() != nil {
			return bin, err
		}
		failures = append(failures, err)
	}
	return "", errors.Join(failures...)
}

// cached installs from a source once, however many invocations ask at one time.
func cached(ctx context.Context, log func(string), from source) (string, error) {
	bin, _ := from.installed()
	prefix := filepath.Dir(bin)
	if err := os.MkdirAll(filepath.Dir(prefix), 0o755); err != nil {
		return "", err
	}
	lock := flock.New(prefix + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	defer lock.Close()
	if _, ok := from.installed(); ok {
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
	return bin, os.WriteFile(filepath.Join(prefix, markerName), nil, 0o644)
}

func condaSource(micromamba, version, program string) source {
	if isOfSeries(condaVersion, version) {
		version = condaVersion
	}
	install := func(ctx context.Context, prefix string) error {
		command := []string{
			micromamba, "create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge",
			"kubernetes-server=" + version, "kubernetes-client=" + version,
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
	return source{"conda-" + version, "Kubernetes " + version + " from conda-forge", program, install}
}
