package manifest

import (
	"os"
	"path/filepath"
)

// ChainsawTest returns the file that makes a folder a test of Chainsaw's, or "".
func ChainsawTest(dir string) string {
	for _, name := range []string{"chainsaw-test.yaml", "chainsaw-test.yml"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name)
		}
	}
	return ""
}
