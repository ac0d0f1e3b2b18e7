package install

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
)

// Files are by their paths in a volume.
type Files map[string]File

// File is one file of a volume.
type File struct {
	Content []byte
	Mode    fs.FileMode
}

func (l *launcher) readVolumes() (volumes map[string]Files, mounts []corev1.VolumeMount, err error) {
	volumes = map[string]Files{}
	for _, volume := range l.volumes() {
		if len(validation.IsDNS1123Label(volume.Name)) > 0 {
			return nil, nil, fmt.Errorf("%q is no name for a volume", volume.Name)
		}
		files := Files{}
		for _, projection := range projectionsOf(volume) {
			if err := l.project(volume, projection, files); err != nil {
				return nil, nil, err
			}
		}
		for path := range files {
			if !filepath.IsLocal(path) {
				return nil, nil, fmt.Errorf("the path %q leads out of the volume %s", path, volume.Name)
			}
		}
		volumes[volume.Name] = files
	}
	for _, mount := range l.Container.VolumeMounts {
		mount.SubPath = cmp.Or(mount.SubPath, l.expand(mount.SubPathExpr))
		mount.MountPath = filepath.Join("/", mount.MountPath)
		switch {
		case volumes[mount.Name] == nil:
			return nil, nil, fmt.Errorf("it mounts the volume %s at %s, and the Pod has no such volume", mount.Name, mount.MountPath)
		case mount.MountPath == "/":
			return nil, nil, fmt.Errorf("it mounts the volume %s at /", mount.Name)
		case mount.SubPath != "" && !filepath.IsLocal(mount.SubPath):
			return nil, nil, fmt.Errorf("the subPath %q leads out of the volume %s", mount.SubPath, mount.Name)
		}
		mounts = append(mounts, mount)
	}
	return volumes, mounts, nil
}

func (l *launcher) project(volume corev1.Volume, from corev1.VolumeProjection, files Files) error {
	put := func(path string, content []byte, mode *int32) {
		files[path] = File{content, fs.FileMode(ptr.Deref(cmp.Or(mode, defaultMode(volume)), 0o644)).Perm()}
	}
	n, items := l.needOfVolume(volume, from)
	switch {
	case from.ServiceAccountToken != nil:
		put(from.ServiceAccountToken.Path, l.Token, nil)
	case from.DownwardAPI != nil:
		for _, item := range from.DownwardAPI.Items {
			value, err := l.downward(item.FieldRef, item.ResourceFieldRef)
			if err != nil {
				return fmt.Errorf("the volume %s %w", volume.Name, err)
			}
			put(item.Path, []byte(value), item.Mode)
		}
	case n.key.Kind != "":
		data, err := l.dataFor(n)
		for _, item := range items {
			if content, found := data[item.Key]; found {
				put(item.Path, content, item.Mode)
			}
		}
		if len(items) == 0 {
			for name, content := range data {
				put(name, content, nil)
			}
		}
		return err
	}
	return nil
}

func defaultMode(v corev1.Volume) *int32 {
	switch {
	case v.Secret != nil:
		return v.Secret.DefaultMode
	case v.ConfigMap != nil:
		return v.ConfigMap.DefaultMode
	case v.DownwardAPI != nil:
		return v.DownwardAPI.DefaultMode
	}
	return v.Projected.DefaultMode
}
