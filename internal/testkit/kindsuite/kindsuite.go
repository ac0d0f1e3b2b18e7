// Package kindsuite is what the suites that need a kind cluster share. Paths are from the repository's root, and make build must have run.
package kindsuite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/reconverge/reconverge/internal/cluster/kind"
)

const nodeImageVariable = "RECONVERGE_NODE_IMAGE"

// images gives the programs of each image that controller/config and fixtures/deploy name.
var images = map[string][]string{
	"localhost/apikey-controller:dev":    {"bin/apikey-controller"},
	"localhost/reconverge-specimens:dev": {"bin/specimen", "bin/apikey-specimen", "bin/quirk"},
}

// Start creates a cluster, or reuses the one of that name, and loads the images. The caller closes it.
// RECONVERGE_NODE_IMAGE, if set, names the node image.
func Start(ctx context.Context, name string, log func(string)) (*kind.Provider, error) {
	options := kind.Options{Name: name, NodeImage: os.Getenv(nodeImageVariable), Log: log}
	for image, programs := range images {
		archive := archiveOf(image)
		if err := pack(ctx, archive, image, programs); err != nil {
			return nil, fmt.Errorf("make the image %s (has make build run?): %w", image, err)
		}
		options.Images = append(options.Images, archive)
	}
	provider, err := kind.New(ctx, options)
	if err != nil {
		return nil, err
	}
	if _, _, err := provider.Start(ctx); err != nil {
		provider.Close()
		return nil, err
	}
	return provider, nil
}

// archiveOf names a file that outlasts the suite, since a replay needs it.
func archiveOf(image string) string { return images[image][0] + ".tar" }

func pack(ctx context.Context, archive, image string, programs []string) error {
	file, err := os.Create(archive)
	if err != nil {
		return err
	}
	command := exec.CommandContext(ctx, "hack/image", append([]string{image}, programs...)...)
	command.Stdout, command.Stderr = file, os.Stderr
	return errors.Join(command.Run(), file.Close())
}
