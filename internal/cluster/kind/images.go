package kind

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"sigs.k8s.io/kind/pkg/apis/config/defaults"
	"sigs.k8s.io/kind/pkg/cluster/nodes"
	"sigs.k8s.io/kind/pkg/cluster/nodeutils"

	"github.com/reconverge/reconverge/internal/proc"
)

// LoadImage puts an image on every node. It is the path of an archive, or a name that the engine has.
func (p *Provider) LoadImage(ctx context.Context, image string) error {
	isArchive, err := p.findImage(ctx, image)
	if err != nil {
		return err
	}
	p.options.Log("loading the image " + image)
	archive := image
	if !isArchive {
		dir, err := proc.TempDir("image")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		archive = filepath.Join(dir, "image.tar")
		if _, err := p.engine.run(ctx, "save", "--output", archive, "--", image); err != nil {
			return err
		}
	}
	all, err := p.kind.ListInternalNodes(p.Name())
	if err != nil {
		return explain(err)
	}
	for _, node := range all {
		file, err := os.Open(archive)
		if err != nil {
			return err
		}
		err = errors.Join(explain(nodeutils.LoadImageArchive(node, file)), file.Close())
		if err == nil && !isArchive {
			err = p.rename(ctx, node, image)
		}
		if err != nil {
			return fmt.Errorf("image %s: %w", image, err)
		}
	}
	return nil
}

func (p *Provider) findImage(ctx context.Context, image string) (isArchive bool, err error) {
	if p.hasImage(ctx, image) {
		return false, nil
	}
	if info, err := os.Stat(image); err != nil || !info.Mode().IsRegular() {
		return false, fmt.Errorf("%s is neither a file nor an image that %s has: build or pull it first", image, p.engine)
	}
	return true, checkArchive(image)
}

func (p *Provider) hasImage(ctx context.Context, name string) bool {
	_, err := p.engine.run(ctx, "image", "inspect", "--", name)
	return err == nil
}

// checkArchive looks for the table of contents of Docker's format or of OCI's.
func checkArchive(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	for archive := tar.NewReader(file); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			err = errors.New("it has no manifest.json or index.json")
		}
		if err != nil {
			return fmt.Errorf("%s is not an uncompressed image archive, such as docker save writes: %w", name, err)
		}
		if entry := path.Clean(header.Name); entry == "manifest.json" || entry == "index.json" {
			return nil
		}
	}
}

// pullNodeImage does for Docker and podman what kind would, but can be interrupted.
func (p *Provider) pullNodeImage(ctx context.Context) error {
	image := cmp.Or(p.options.NodeImage, defaults.Image)
	if p.hasImage(ctx, image) {
		return nil
	}
	p.options.Log("pulling the node image " + image)
	_, err := p.engine.run(ctx, "pull", "--", qualified(image))
	return err
}

// qualified is the name by which Kubernetes and Docker know an image. podman assumes no registry.
func qualified(image string) string {
	first, _, hasSlash := strings.Cut(image, "/")
	switch {
	case !hasSlash:
		return "docker.io/library/" + image
	case first != "localhost" && !strings.ContainsAny(first, ".:"):
		return "docker.io/" + image
	}
	return image
}

// rename gives an image that podman built as localhost/NAME the name that a Pod's NAME stands for.
func (p *Provider) rename(ctx context.Context, node nodes.Node, image string) error {
	if !strings.ContainsAny(path.Base(image), ":@") {
		image += ":latest"
	}
	if p.engine != Podman || qualified(image) == image || !p.hasImage(ctx, "localhost/"+image) {
		return nil
	}
	return explain(nodeutils.ReTagImage(node, "localhost/"+image, qualified(image)))
}
