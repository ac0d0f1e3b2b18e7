// Package scenariofile reads and writes scenarios, and reads the manifests that they and the command line name.
package scenariofile

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/reconverge/reconverge/internal/input/manifest"
	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// Load reads and validates the scenarios in files and folders. Folders are read
// recursively in name order, and manifests in them are passed over. The
// scenarios hold every object that they refer to. Any error is an [*scenario.Error].
func Load(paths ...string) ([]*scenario.Scenario, error) {
	return new(Library).Load(scenario.Spec{}, paths...)
}

// Load is the package's [Load] for scenarios that may also name the externals and further controllers of a project.
func (library *Library) Load(project scenario.Spec, paths ...string) ([]*scenario.Scenario, error) {
	l := loader{library: library, project: project, byName: map[string]*scenario.Scenario{}, visited: map[string]bool{}}
	for _, path := range paths {
		l.found = 0
		clear(l.visited)
		if err := l.visit(path, true); err != nil {
			return nil, asError(err)
		}
		if l.found == 0 {
			return nil, scenario.Source{File: path}.Errorf("no scenario found; one starts with apiVersion: %s and kind: %s", scenario.APIVersion, scenario.Kind)
		}
	}
	if len(paths) == 0 {
		return nil, scenario.Source{}.Errorf("no scenario file or folder was given")
	}
	return l.scenarios, nil
}

// LoadObjects reads manifests from files, folders (their files, in name order)
// and kustomizations, without the fields that a server adds. Any error is an [*scenario.Error].
func LoadObjects(paths ...string) (scenario.Objects, error) {
	return new(Library).LoadObjects(paths...)
}

type loader struct {
	library   *Library
	project   scenario.Spec
	scenarios []*scenario.Scenario
	byName    map[string]*scenario.Scenario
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
	// These are noted last, so that a value is traced to its first file and not to a replay file.
	texts := textsOfFile(path, documents)
	defer l.library.note(path, texts)
	for _, document := range documents {
		s, err := l.library.decode(document, l.project)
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

func (l *loader) add(s *scenario.Scenario) error {
	l.found++
	first := l.byName[s.Metadata.Name]
	if first == nil {
		l.byName[s.Metadata.Name] = s
		l.scenarios = append(l.scenarios, s)
		return nil
	}
	a, errA := Marshal(first)
	b, errB := Marshal(s)
	if errors.Join(errA, errB) != nil || !bytes.Equal(a, b) {
		return s.Source.Errorf("the name %q is taken by a different scenario, at %s", s.Metadata.Name, first.Source)
	}
	return nil
}

func isScenario(n *yamltree.Node) bool {
	return n.Str("apiVersion") == scenario.APIVersion && n.Str("kind") == scenario.Kind
}

func resemblesScenario(n *yamltree.Node) bool {
	return manifest.Resembles(n, scenario.APIVersion, scenario.Kind, "steps", "expect", "given", "never")
}

func objectsOf(manifests []manifest.Manifest) scenario.Objects {
	objects := make(scenario.Objects, len(manifests))
	for i, m := range manifests {
		objects[i] = scenario.Object{Unstructured: m.Unstructured, Source: scenario.Source{File: m.File, Line: m.Line}}
	}
	return objects
}

// asError gives every mistake in a file one type.
func asError(err error) error {
	if _, ok := errors.AsType[*scenario.Error](err); ok {
		return err
	}
	if e, ok := errors.AsType[*yamltree.Error](err); ok {
		return &scenario.Error{Source: scenario.Source{File: e.File, Line: e.Line}, Err: e.Err}
	}
	return &scenario.Error{Err: err}
}
