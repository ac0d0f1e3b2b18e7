package manifest

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/reconverge/reconverge/internal/model/scenario"
)

// ChartFile is the file that makes a folder a Helm chart.
const ChartFile = "Chart.yaml"

// IsChart reports whether a path is the folder or the archive of a Helm chart.
func IsChart(path string) bool {
	_, err := os.Stat(filepath.Join(path, ChartFile))
	return err == nil || strings.HasSuffix(path, ".tgz")
}

// Chart is what a chart's own files say.
type Chart struct {
	Name   string
	Values map[string]any
	// Text is that of all its files.
	Text string
}

// Release says how to render a chart.
type Release struct {
	Values map[string]any
	// Namespace and KubeVersion may be empty.
	Namespace, KubeVersion string
	// CRDs are those that the cluster has.
	CRDs scenario.Objects
	// Warn is told of what Helm lets pass.
	Warn func(text string)
}
