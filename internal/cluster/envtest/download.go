package envtest

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	upstream "sigs.k8s.io/controller-runtime/pkg/envtest"
)

var releaseIndex = upstream.DefaultBinaryAssetsIndexURL

func downloadSource(index, version string) source {
	install := func(ctx context.Context, prefix string) error {
		done := make(chan error, 1)
		go func() { done <- download(index, version, prefix) }() // It takes no context.
		select {
		case err := <-done:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return source{"envtest-" + version, "envtest's Kubernetes " + version, apiServerName, install}
}

// download uses controller-runtime's downloader, which only starting a control
// plane reaches. That control plane could outlive us, so its etcd is told to
// print its version, which ends the start right after the download.
func download(index, version, prefix string) error {
	etcd := &upstream.Etcd{DataDir: prefix}
	etcd.Configure().Enable("version")
	env := &upstream.Environment{
		UseExistingCluster:           new(false),
		ControlPlane:                 upstream.ControlPlane{Etcd: etcd},
		DownloadBinaryAssets:         true,
		DownloadBinaryAssetsVersion:  version,
		DownloadBinaryAssetsIndexURL: index,
		BinaryAssetsDirectory:        prefix,
	}
	_, err := env.Start()
	if etcd.Path == "" { // It is set once the download is whole.
		return err
	}
	release := filepath.Dir(etcd.Path)
	if !exists(filepath.Join(release, apiServerName)) {
		return errors.New("the archive has no " + apiServerName)
	}
	return os.Rename(release, filepath.Join(prefix, "bin"))
}
