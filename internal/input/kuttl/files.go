package kuttl

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconverge/reconverge/internal/input/manifest"
	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

const group = "kuttl.dev"

// role is what kuttl does with the objects in a file.
type role int

const (
	applied role = iota
	asserted
	forbidden
)

// fileName is what the name of a file says. Its index is -1 if it has none.
type fileName struct {
	index int
	role  role
}

var namePattern = regexp.MustCompile(`^(?:(\d+)-)?([^.-]+)(?:-[^.]+)?(?:\.gotmpl\.yaml|\.yaml)?$`)

func parseName(name string) (parsed fileName, ok bool) {
	match := namePattern.FindStringSubmatch(name)
	if match == nil {
		return parsed, false
	}
	parsed = fileName{index: -1, role: map[string]role{"assert": asserted, "errors": forbidden}[strings.ToLower(match[2])]}
	if match[1] == "" {
		return parsed, true
	}
	index, err := strconv.ParseInt(match[1], 10, 32)
	parsed.index = int(index)
	return parsed, err == nil
}

// stepFiles returns the files of a case by their index, and the entries that kuttl passes over.
func (r *reader) stepFiles(dir string) (files map[int][]string, skipped []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, nil, yamltree.FileError(dir, err)
	}
	ignored := r.config.IgnoreFiles
	if ignored == nil {
		ignored = []string{"README*"}
	}
	files = map[int][]string{}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch name, ok := parseName(entry.Name()); {
		case slices.ContainsFunc(ignored, func(pattern string) bool { matched, _ := filepath.Match(pattern, entry.Name()); return matched }):
		case !ok || name.index < 0:
			skipped = append(skipped, path)
		case entry.IsDir():
			inner, err := os.ReadDir(path)
			if err != nil {
				return nil, nil, yamltree.FileError(path, err)
			}
			for _, file := range inner {
				files[name.index] = append(files[name.index], filepath.Join(path, file.Name()))
			}
		default:
			files[name.index] = append(files[name.index], path)
		}
	}
	return files, skipped, nil
}

// documents reads a file, with the items of a List in its place.
func (r *reader) documents(path string) (all []*yamltree.Node, err error) {
	content, err := yamltree.ReadBytes(path)
	if err != nil {
		return nil, err
	}
	if strings.HasSuffix(path, ".gotmpl.yaml") {
		if content, err = r.expand(path, content); err != nil {
			return nil, yamltree.FileError(path, err)
		}
	}
	documents, err := yamltree.ParseLeniently(path, content, func(duplicate error) { r.addWarning(duplicate.Error() + "; the last counts, as for kuttl") })
	for _, document := range documents {
		if items := document.Get("items"); document.Str("kind") == "List" && items != nil {
			all = append(all, items.Items...)
		} else {
			all = append(all, document)
		}
	}
	return all, err
}

// expand fills in a template. There are no --template-var values, so one that needs them is an error.
func (r *reader) expand(path string, content []byte) ([]byte, error) {
	parsed, err := template.New(filepath.Base(path)).Option("missingkey=error").Parse(string(content))
	if err != nil {
		return nil, err
	}
	var expanded limited
	err = parsed.Execute(&expanded, map[string]any{"Namespace": r.namespace(), "Vars": map[string]any{}})
	return expanded.Bytes(), err
}

// limited is a buffer that takes no more than a file may hold.
type limited struct{ bytes.Buffer }

func (l *limited) Write(data []byte) (int, error) {
	if l.Len()+len(data) > yamltree.MaxBytes {
		return 0, errors.New("the template yields more than a file may hold")
	}
	return l.Buffer.Write(data)
}

// decode fills one of kuttl's own types, and warns of the fields that it lacks.
func decode[T any](r *reader, document *yamltree.Node, into *T) error {
	kind := document.Str("kind")
	if !strings.HasPrefix(document.Str("apiVersion"), group+"/") {
		return document.Errorf("a %s needs apiVersion: %s/v1beta1", kind, group)
	}
	*into = *new(T)
	err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(document.Plain().(map[string]any), into, true)
	if strict, ok := runtime.AsStrictDecodingError(err); ok {
		for _, unknown := range strict.Errors() {
			r.warn(sourceOf(document), "the %s has the %v, which is skipped, as by kuttl", kind, unknown)
		}
	} else if err != nil {
		return document.Errorf("a field of the %s has the wrong type: %w", kind, err)
	}
	return nil
}

func objectsOf(documents []*yamltree.Node) (objects scenario.Objects, err error) {
	for _, document := range documents {
		found, err := manifest.FromNode(document)
		if err != nil {
			return nil, err
		}
		for _, m := range found {
			objects = append(objects, scenario.Object{Unstructured: m.Unstructured, Source: scenario.Source{File: m.File, Line: m.Line}})
		}
	}
	return objects, nil
}

func sourceOf(n *yamltree.Node) scenario.Source { return scenario.Source{File: n.File, Line: n.Line} }

// itemSource returns the place of an item of one of a document's lists.
func itemSource(document *yamltree.Node, list string, i int) scenario.Source {
	return sourceOf(document.Get(list).Items[i])
}

func asInputError(err error) error {
	if placed, ok := err.(*scenario.Error); ok { //nolint:errorlint // Joined errors stay together.
		return placed
	}
	return &scenario.Error{Err: err}
}
