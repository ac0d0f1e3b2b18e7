package manifest

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/reconverge/reconverge/internal/input/yamltree"
)

// kustomizing serializes builds, since kustomize keeps its schema in globals.
var kustomizing sync.Mutex

func kustomize(file string) ([]Manifest, error) {
	// An absolute path cannot be taken for the address of a repository.
	folder, err := filepath.Abs(filepath.Dir(file))
	if err != nil {
		return nil, yamltree.FileError(file, err)
	}
	disk := &checkedDisk{FileSystem: filesys.MakeFsOnDisk(), folder: folder, shownAs: filepath.Dir(file)}
	built, err := build(disk)
	if disk.mistake != nil {
		return nil, disk.mistake
	}
	if err != nil {
		return nil, cmp.Or[error](disk.doubt, &yamltree.Error{File: file, Line: 1, Err: fmt.Errorf("kustomize: %s", disk.redact(err.Error()))})
	}
	documents, err := yamltree.Parse(file+" (as built)", built)
	if err != nil {
		return nil, err
	}
	var all []Manifest
	for _, document := range documents {
		found, err := FromNode(document)
		if err != nil {
			return nil, err
		}
		for _, m := range found {
			m.File, m.Line = file, 1
			if origin := originOf(m, disk.documents); origin != nil {
				m.File, m.Line = origin.File, origin.Line
			}
			all = append(all, m)
		}
	}
	return all, nil
}

func build(disk *checkedDisk) ([]byte, error) {
	kustomizing.Lock()
	defer kustomizing.Unlock()
	options := krusty.MakeDefaultOptions()
	options.LoadRestrictions = types.LoadRestrictionsNone
	resources, err := krusty.MakeKustomizer(options).Run(disk, disk.folder)
	if err != nil {
		return nil, err
	}
	return resources.AsYaml()
}

// originOf finds the document that an object was built from: the first of its
// kind with the longest name that a prefix and a suffix could have made into the object's.
func originOf(m Manifest, documents []*yamltree.Node) (origin *yamltree.Node) {
	for _, document := range documents {
		name := document.Str("metadata", "name")
		if document.Str("kind") == m.GetKind() && strings.Contains(m.GetName(), name) &&
			len(name) > len(origin.Str("metadata", "name")) {
			origin = document
		}
	}
	return origin
}
