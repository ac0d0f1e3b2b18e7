package manifest

import (
	"os"
	"path/filepath"
	"strings"
)

// ChartFile is the file that makes a folder a Helm chart.
const ChartFile = "Chart.yaml"

// IsChart reports whether a path is the folder or the archive of a Helm chart.
func IsChart(path string) bool {
	_, err := os.Stat(filepath.Join(path, ChartFile))
	return err == nil || strings.HasSuffix(path, ".tgz")
}
