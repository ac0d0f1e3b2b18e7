package manifest

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/reconverge/reconverge/internal/input/yamltree"
)

// Load reads a file, the files of a folder in name order, or a kustomization.
// It leaves out the documents that skip accepts, and fails if it finds no object.
func Load(path string, skip func(*yamltree.Node) bool) ([]Manifest, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, yamltree.FileError(path, err)
	}
	if IsChart(path) {
		return nil, yamltree.FileError(path, errors.New("it is a Helm chart, which only --install and --deploy render, and install in reconverge.yaml"))
	}
	files, nothing := []string{path}, "it holds no Kubernetes objects"
	if info.IsDir() {
		if files, err = Entries(path); err != nil {
			return nil, err
		}
		files = slices.DeleteFunc(files, func(file string) bool { return !HasDataExtension(file) && !isKustomization(file) })
		nothing += " in .yaml, .yml or .json files; folders below it are not read"
	}
	var all []Manifest
	if at := slices.IndexFunc(files, isKustomization); at >= 0 {
		all, err = kustomize(files[at])
		nothing = "the kustomization yields no objects"
	} else {
		all, err = loadFiles(files, skip)
	}
	if err == nil && len(all) == 0 {
		err = yamltree.FileError(path, errors.New(nothing))
	}
	return all, err
}

func loadFiles(files []string, skip func(*yamltree.Node) bool) ([]Manifest, error) {
	var all []Manifest
	for _, file := range files {
		documents, err := yamltree.ReadFile(file)
		if err != nil {
			return nil, err
		}
		for _, document := range slices.DeleteFunc(documents, skip) {
			found, err := FromNode(document)
			if err != nil {
				return nil, err
			}
			if all = append(all, found...); len(all) > yamltree.MaxObjects {
				return nil, document.Errorf("%w", yamltree.ErrTooManyObjects)
			}
		}
	}
	return all, nil
}

// Entries returns the paths in a folder in name order, without the hidden ones.
func Entries(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, yamltree.FileError(folder, err)
	}
	var paths []string
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths, nil
}

// HasDataExtension reports whether a file is named as YAML or JSON.
func HasDataExtension(file string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(file)))
}

func isKustomization(file string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(file))
}
