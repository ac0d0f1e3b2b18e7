package envtest

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

const (
	managerName = "kube-controller-manager"
	releases    = "https://dl.k8s.io/release"
)

// ControllerManager returns the path of a kube-controller-manager that goes with the API server, and installs one
// first if need be. The outcome holds for the provider's life.
func (p *Provider) ControllerManager(ctx context.Context) (string, error) {
	p.manager.Lock()
	defer p.manager.Unlock()
	if p.manager.path != "" || p.manager.err != nil {
		return p.manager.path, p.manager.err
	}
	path, err := p.options.findManager(ctx, releases)
	if ctx.Err() == nil {
		p.manager.path, p.manager.err = path, err
	}
	return path, err
}

func (o Options) findManager(ctx context.Context, releases string) (string, error) {
	assets, err := o.Assets(ctx)
	if err != nil {
		return "", err
	}
	if path, err := exec.LookPath(filepath.Join(assets, managerName)); err == nil {
		return path, nil
	}
	release := releaseIn(ctx, assets)
	if release == "" {
		return "", fmt.Errorf("%s has no %s, and its %s does not tell its version", assets, managerName, apiServerName)
	}
	var sources []source
	if micromamba, err := exec.LookPath("micromamba"); err == nil {
		// Any patch release will do, and the one that is installed by default may be there already.
		sources = append(sources, condaSource(micromamba, release[:strings.LastIndex(release, ".")], managerName))
	}
	// Kubernetes releases no server for other systems.
	if runtime.GOOS == "linux" {
		sources = append(sources, releaseSource(releases, release))
	}
	if len(sources) == 0 {
		return "", fmt.Errorf("%s has no %s, and installing one here needs micromamba", assets, managerName)
	}
	bin, err := firstCached(ctx, o.Log, sources...)
	if err != nil {
		return "", err
	}
	return filepath.Join(bin, managerName), nil
}

func releaseSource(releases, version string) source {
	url := fmt.Sprintf("%s/v%s/bin/linux/%s/%s", releases, version, runtime.GOARCH, managerName)
	install := func(ctx context.Context, prefix string) error {
		digest, err := fetch(ctx, url+".sha256")
		if err != nil {
			return err
		}
		program, err := fetch(ctx, url)
		if err != nil {
			return err
		}
		if !strings.HasPrefix(string(digest), fmt.Sprintf("%x", sha256.Sum256(program))) {
			return fmt.Errorf("%s does not match its checksum", url)
		}
		if err := os.MkdirAll(filepath.Join(prefix, "bin"), 0o755); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(prefix, "bin", managerName), program, 0o755)
	}
	return source{"manager-" + version, managerName + " " + version, managerName, install}
}

func fetch(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("get %s: %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}
