package scenario

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/reconverge/reconverge/internal/input/manifest"
	"github.com/reconverge/reconverge/internal/input/yamltree"
)

// Load reads and validates the scenarios in files and folders. Folders are read
// recursively in name order, and manifests in them are passed over. The
// scenarios hold every object that they refer to. Any error is an [*Error].
func Load(paths ...string) ([]*Scenario, error) {
	l := loader{byName: map[string]*Scenario{}, visited: map[string]bool{}}
	for _, path := range paths {
		l.found = 0
		clear(l.visited)
		if err := l.visit(path, true); err != nil {
			return nil, asError(err)
		}
		if l.found == 0 {
			return nil, Source{File: path}.Errorf("no scenario found; one starts with apiVersion: %s and kind: %s", APIVersion, Kind)
		}
	}
	if len(paths) == 0 {
		return nil, Source{}.Errorf("no scenario file or folder was given")
	}
	return l.scenarios, nil
}

// LoadObjects reads manifests from files, folders (their files, in name order)
// and kustomizations, without the fields that a server adds. Any error is an [*Error].
func LoadObjects(paths ...string) (Objects, error) {
	var all Objects
	for _, path := range paths {
		found, err := manifest.Load(path, isScenario)
		if err != nil {
			return nil, asError(err)
		}
		if all = append(all, objectsOf(found)...); len(all) > maxObjects {
			return nil, all[maxObjects].Source.Errorf("%w", errTooManyObjects)
		}
	}
	return all, nil
}

type loader struct {
	scenarios []*Scenario
	byName    map[string]*Scenario
	// visited holds real paths of folders, so that links cannot lead in a circle.
	visited map[string]bool
	found   int
}

// visit reads a path that the user named, or one that was found in a folder.
func (l *loader) visit(path string, named bool) error {
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return l.visitFolder(path)
	case !named && !manifest.HasDataExtension(path):
		return nil
	}
	documents, err := yamltree.ReadFile(path)
	if err != nil || !named && !slices.ContainsFunc(documents, resemblesScenario) {
		return err
	}
	for _, document := range documents {
		s, err := decode(document)
		if err != nil {
			return err
		}
		if err := l.add(s); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) visitFolder(folder string) error {
	target, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return yamltree.FileError(folder, err)
	}
	if l.visited[target] {
		return nil
	}
	l.visited[target] = true
	paths, err := manifest.Entries(folder)
	if err != nil {
		return err
	}
	for _, path := range paths {
		if err := l.visit(path, false); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) add(s *Scenario) error {
	l.found++
	first := l.byName[s.Metadata.Name]
	if first == nil {
		l.byName[s.Metadata.Name] = s
		l.scenarios = append(l.scenarios, s)
		return nil
	}
	a, errA := first.Marshal()
	b, errB := s.Marshal()
	if errors.Join(errA, errB) != nil || !bytes.Equal(a, b) {
		return s.Source.Errorf("the name %q is taken by a different scenario, at %s", s.Metadata.Name, first.Source)
	}
	return nil
}

func isScenario(n *yamltree.Node) bool {
	return n.Str("apiVersion") == APIVersion && n.Str("kind") == Kind
}

func resemblesScenario(n *yamltree.Node) bool {
	return manifest.Resembles(n, APIVersion, Kind, "steps", "expect", "given", "never")
}

func objectsOf(manifests []manifest.Manifest) Objects {
	objects := make(Objects, len(manifests))
	for i, m := range manifests {
		objects[i] = Object{Unstructured: m.Unstructured, Source: Source{File: m.File, Line: m.Line}}
	}
	return objects
}

// asError turns the errors of the packages below into the public kind.
func asError(err error) error {
	if _, ok := errors.AsType[*Error](err); ok {
		return err
	}
	if e, ok := errors.AsType[*yamltree.Error](err); ok {
		return &Error{Source: Source{File: e.File, Line: e.Line}, Err: e.Err}
	}
	return &Error{Err: err}
}
