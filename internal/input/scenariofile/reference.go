package scenariofile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/input/manifest"
	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// reference is the long form of a path among objects.
type reference struct {
	Path string `json:"path"`
	// Values and Set are a chart's.
	Values []string `json:"values"`
	Set    []string `json:"set"`
	// Only and Except name objects, as Kind/namespace/name.
	Only   []string `json:"only"`
	Except []string `json:"except"`
}

func (r reference) selectFrom(objects scenario.Objects) scenario.Objects {
	return slices.DeleteFunc(slices.Clone(objects), func(obj scenario.Object) bool {
		name := obj.Key().Path()
		return len(r.Only) > 0 && !slices.Contains(r.Only, name) || slices.Contains(r.Except, name)
	})
}

// readObjects reads an inline object, a path or a reference.
func (d *decoder) readObjects(n *yamltree.Node) (scenario.Objects, error) {
	ref := reference{Path: n.Str()}
	if n.Kind == yamltree.Map {
		if n.Get("path") == nil || n.Get("kind") != nil {
			found, err := manifest.FromNode(n)
			return objectsOf(found), err
		}
		if err := d.fields(n, reflect.ValueOf(&ref).Elem(), "a reference to objects"); err != nil {
			return nil, err
		}
	}
	objects, err := d.follow(n, ref)
	if e, ok := errors.AsType[*scenario.Error](err); ok && e.Source.Line == 0 {
		// The mistake may as well be in the reference, which has a line.
		return nil, n.Errorf("%s: %w%s", e.Source.File, e.Err, d.adviceOnMoving(e))
	}
	if err != nil {
		return nil, err
	}
	for _, name := range ref.Only {
		if !slices.ContainsFunc(objects, func(obj scenario.Object) bool { return obj.Key().Path() == name }) {
			return nil, n.Errorf("%s has no %s", ref.Path, name)
		}
	}
	return ref.selectFrom(objects), nil
}

func (d *decoder) follow(n *yamltree.Node, ref reference) (scenario.Objects, error) {
	switch {
	case ref.Path == "":
		return nil, n.Errorf("expected a path or an object, but this is empty or a list")
	case strings.ContainsAny(ref.Path, "\n{"):
		// Not quoted back, since it may be a Secret.
		return nil, n.Errorf("expected a path, but this looks like a manifest as text; write the object itself, without | or quotes")
	case strings.Contains(ref.Path, "://"):
		return nil, n.Errorf("URLs are not fetched; download the file and give its path")
	}
	path := d.locate(n, ref.Path)
	for i, file := range ref.Values {
		ref.Values[i] = d.locate(n, file)
	}
	switch isChart := manifest.IsChart(path); {
	case isChart && d.library.Render != nil:
		set, err := d.library.answer(ref.Set)
		if err != nil {
			return nil, n.Errorf("%w", err)
		}
		return d.library.LoadChart(path, ref.Values, set, d.target)
	case isChart && d.project != "":
		return nil, n.Errorf("only the command line renders charts; have this file written with --self-contained")
	}
	objects, err := d.library.LoadObjects(path)
	if err == nil && len(ref.Values)+len(ref.Set) > 0 {
		return nil, n.Errorf("values and set are for a Helm chart, and %s is none", ref.Path)
	}
	return objects, err
}

// locate starts a path at its file. If that leads nowhere, a replay file has been moved: its
// project is then looked for in the folders above it, and last in the current one.
func (d *decoder) locate(n *yamltree.Node, path string) string {
	exists := func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	}
	beside := besideFile(n, path)
	inProject, err := filepath.Rel(d.project, path)
	if d.project == "" || err != nil || exists(beside) {
		return beside
	}
	for dir, _ := filepath.Abs(n.File); dir != filepath.Dir(dir); {
		if dir = filepath.Dir(dir); exists(filepath.Join(dir, inProject)) {
			return filepath.Join(dir, inProject)
		}
	}
	if exists(inProject) {
		return inProject
	}
	return beside
}

func (d *decoder) adviceOnMoving(err error) string {
	if d.project == "" || !errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return "; run this replay file in its project's folder, or have it written with --self-contained"
}
