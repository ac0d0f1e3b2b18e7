// Package discover searches a project's folder for its install, its CRDs, its samples and its programs, by their content.
// It runs nothing.
package discover

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/reconverge/reconverge/internal/input/manifest"
	"github.com/reconverge/reconverge/internal/input/yamltree"
)

// The bounds of a search. The repository of Kubernetes has a fifth as many entries.
const (
	maxEntries = 200_000
	maxBytes   = 2 << 30
)

var errTooLarge = fmt.Errorf("this folder has more than %d files or %d GiB of YAML, and is not searched; go to the project's own, or give --install and --manifests",
	maxEntries, maxBytes>>30)

// Index is what a folder holds. Its paths begin with that folder's.
type Index struct {
	root                   string
	files                  []file
	charts, kustomizations []string
	// goFolders have a Go file that is no test.
	goFolders []string
}

// file is a YAML or JSON file that is no template of a chart.
type file struct {
	path string
	size int
	// kinds are all that it mentions, so that most files need no parsing.
	kinds map[string]bool
}

func (f file) mentions(kinds ...string) bool {
	return slices.ContainsFunc(kinds, func(kind string) bool { return f.kinds[kind] })
}

var (
	kindField = regexp.MustCompile(`kind["']?\s*:\s*["']?(\w+)`)
	// foreign are the folders of other projects' files, and of Reconverge's own.
	foreign = []string{"vendor", "node_modules", "reconverge-out"}
)

// Search reads the files below a folder. It follows no link to a folder.
func Search(root string) (*Index, error) {
	index, entries, size := &Index{root: root}, 0, 0
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if entries++; entries > maxEntries || size > maxBytes {
			return errTooLarge
		}
		name, folder := filepath.Base(path), filepath.Dir(path)
		switch {
		case err != nil || path == root: // What cannot be read is not found.
		case strings.HasPrefix(name, ".") || slices.Contains(foreign, name) || (name == "templates" || name == "charts") && manifest.IsChart(folder):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case entry.IsDir():
		case name == manifest.ChartFile:
			index.charts = append(index.charts, folder)
		case slices.Contains(konfig.RecognizedKustomizationFileNames(), name):
			index.kustomizations = append(index.kustomizations, folder)
		case filepath.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go"):
			if !slices.Contains(index.goFolders[max(0, len(index.goFolders)-1):], folder) {
				index.goFolders = append(index.goFolders, folder)
			}
		case manifest.HasDataExtension(name):
			size += index.add(path)
		}
		return nil
	})
	slices.Sort(index.goFolders)
	index.goFolders = slices.Compact(index.goFolders)
	return index, err
}

func (x *Index) add(path string) (size int) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return 0
	}
	content, _ := yamltree.ReadBytes(path) // One that is too large mentions nothing.
	f := file{path: path, size: len(content), kinds: map[string]bool{}}
	// Zero bytes are half of the letters of UTF-16.
	for _, match := range kindField.FindAllStringSubmatch(strings.ReplaceAll(string(content), "\x00", ""), -1) {
		f.kinds[strings.Clone(match[1])] = true
	}
	x.files = append(x.files, f)
	return f.size
}

// mentioning returns the files that mention any of some kinds, the likeliest first.
func (x *Index) mentioning(weights weights, kinds ...string) []file {
	files := slices.DeleteFunc(slices.Clone(x.files), func(f file) bool { return !f.mentions(kinds...) })
	ranks := map[string]int{}
	for _, f := range files {
		ranks[f.path] = x.rank(f.path, weights) + len(wordsOf(filepath.Base(f.path))) // A long name is that of a special case.
	}
	slices.SortStableFunc(files, func(a, b file) int { return cmp.Or(ranks[a.path]-ranks[b.path], a.size-b.size) })
	return files
}

// ErrNothing is wrapped by the error of a search that has found nothing at all.
var ErrNothing = errors.New("found no")

// Shipped returns the index of the plain files that are not for the project's own tests.
func (x *Index) Shipped() *Index {
	return &Index{root: x.root, kustomizations: x.kustomizations, files: slices.DeleteFunc(slices.Clone(x.files), func(f file) bool {
		return x.rank(f.path, forInstalls) >= aside
	})}
}
