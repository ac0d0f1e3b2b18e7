package kindsuite

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/internal/subject/deployed"
)

// deployment keeps its manifests for the replay command.
type deployment struct {
	subject.Launcher
	manifests scenario.Objects
}

// Deploy returns the launcher of the Deployment in manifests.
func Deploy(manifests scenario.Objects, site cluster.Site) (subject.Launcher, error) {
	launcher, err := deployed.New(manifests, site)
	return deployment{launcher, manifests}, err
}

// replayFlags lead the command line to the same controller. A test may have edited the manifests, so they are written to out.
func replayFlags(launcher subject.Launcher, out string) ([]string, error) {
	flags := []string{"--cluster", "kind"}
	if image := os.Getenv(nodeImageVariable); image != "" {
		flags = append(flags, "--node-image", image)
	}
	d, isDeployed := launcher.(deployment)
	if !isDeployed {
		return flags, nil
	}
	for _, image := range slices.Sorted(maps.Keys(images)) {
		flags = append(flags, "--image", archiveOf(image))
	}
	var content []byte
	for _, obj := range d.manifests {
		document, err := yaml.Marshal(obj.Object)
		if err != nil {
			return nil, err
		}
		content = append(append(content, "---\n"...), document...)
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return nil, err
	}
	file := filepath.Join(out, "deploy.yaml")
	return append(flags, "--deploy", file), os.WriteFile(file, content, 0o600)
}
