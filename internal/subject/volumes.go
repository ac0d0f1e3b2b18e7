package subject

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/install"
)

// volumes are a replica's, on disk.
type volumes struct {
	dir   string
	files map[string]install.Files
	// sources are the versions of the Secrets and ConfigMaps that files came from.
	sources []*unstructured.Unstructured
}

// launchOf asks the replica's Pod what it starts with, and writes its volumes.
func (p *process) launchOf(r *replica) (launch install.Launch, err error) {
	if p.Pod == nil {
		return launch, nil
	}
	credentials, err := p.Tap.Credentials(r.name)
	if err != nil {
		return launch, err
	}
	r.volumes.sources = p.sources()
	node := install.Node{Find: p.Cluster.Mirror.Get, Token: []byte(credentials.Token), Authority: credentials.Authority}
	if launch, err = p.Pod.Launch(node, r.index); err != nil {
		return launch, err
	}
	return launch, r.volumes.write(launch.Volumes)
}

func (p *process) sources() (versions []*unstructured.Unstructured) {
	for _, key := range p.podSources {
		versions = append(versions, p.Cluster.Mirror.Get(key))
	}
	return versions
}

// refreshVolumes follows the Secrets and ConfigMaps, as a kubelet does. Like it, it leaves the files alone while a source is unfit.
func (p *process) refreshVolumes(r *replica) {
	if !slices.Equal(p.sources(), r.volumes.sources) {
		_, _ = p.launchOf(r)
		p.Tap.Active()
	}
}

func (v *volumes) write(all map[string]install.Files) (err error) {
	for name, files := range all {
		dir := filepath.Join(v.dir, name)
		err = errors.Join(err, os.MkdirAll(dir, 0o700))
		for path := range v.files[name] {
			if _, stays := files[path]; !stays {
				err = errors.Join(err, os.Remove(filepath.Join(dir, path)))
			}
		}
		for path, file := range files {
			if old, had := v.files[name][path]; !had || !bytes.Equal(old.Content, file.Content) {
				err = errors.Join(err, v.replace(filepath.Join(dir, path), file))
			}
		}
	}
	v.files = all
	return err
}

// replace shows a reader the old file or the new, and never a part.
func (v *volumes) replace(path string, file install.File) error {
	next := filepath.Join(v.dir, ".next")
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(next, file.Content, file.Mode|0o600)); err != nil {
		return err
	}
	return os.Rename(next, path)
}

// mounts gives what is on disk for each path in the container.
func (v *volumes) mounts(launch install.Launch) (map[string]string, error) {
	all := map[string]string{}
	for _, mount := range launch.Mounts {
		source := filepath.Join(v.dir, mount.Name, mount.SubPath)
		if _, err := os.Stat(source); err != nil {
			if err := os.MkdirAll(source, 0o700); err != nil {
				return nil, err
			}
		}
		all[mount.MountPath] = source
	}
	return all, nil
}
