package kuttl

import (
	"os"
	"path/filepath"
	"strings"

	kuttl "github.com/kudobuilder/kuttl/pkg/apis/testharness/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// step is all the files of one index.
type step struct {
	settings kuttl.TestStep
	assert   kuttl.TestAssert
	// settingsAt and assertAt are the documents of those two.
	settingsAt, assertAt *yamltree.Node
	objects              map[role][]*yamltree.Node
	// listed are the files and folders that the TestStep names.
	listed []string
}

func (r *reader) readStep(dir string, files []string) (*step, error) {
	s := &step{objects: map[role][]*yamltree.Node{}}
	for _, file := range files {
		name, ok := parseName(filepath.Base(file))
		if !ok {
			return nil, scenario.Source{File: file}.Errorf("kuttl refuses this name in a step's folder; it takes NAME.yaml, with no other dot")
		}
		documents, err := r.selectedDocuments(file)
		if err != nil {
			return nil, err
		}
		hadSettings := s.settingsAt != nil
		for _, document := range documents {
			if err := r.sort(s, document, name.role); err != nil {
				return nil, err
			}
		}
		if !hadSettings && s.settingsAt != nil {
			if err := r.readLists(s, dir); err != nil {
				return nil, err
			}
		}
	}
	if s.settings.Kubeconfig != "" || s.settings.Context != "" {
		return nil, s.settingsAt.Errorf("kubeconfig and context are not supported: a run has one cluster")
	}
	if len(s.assert.Collectors) > 0 {
		r.warn(itemSource(s.assertAt, "collectors", 0), "collectors are not run: the report has the controller's output and requests")
	}
	return s, nil
}

// selectedDocuments returns none if the file's TestFile asks for labels, since a run has none.
func (r *reader) selectedDocuments(file string) (kept []*yamltree.Node, err error) {
	documents, err := r.documents(file)
	for _, document := range documents {
		if document.Str("kind") != "TestFile" {
			kept = append(kept, document)
			continue
		}
		var settings kuttl.TestFile
		if err := decode(r, document, &settings); err != nil {
			return nil, err
		}
		selector, err := metav1.LabelSelectorAsSelector(settings.TestRunSelector)
		if err != nil {
			return nil, document.Errorf("%w", err)
		}
		if !selector.Empty() && !selector.Matches(labels.Set{}) {
			r.warn(sourceOf(document), "the file is skipped, as by kuttl without --test-run-labels")
			return nil, nil
		}
	}
	return kept, err
}

// sort puts a document where its kind and its file's role say.
func (r *reader) sort(s *step, document *yamltree.Node, role role) error {
	switch kind := document.Str("kind"); {
	case kind == "TestStep" && role == applied:
		if s.settingsAt != nil {
			return document.Errorf("a step takes one TestStep, and there is one at %s", sourceOf(s.settingsAt))
		}
		s.settingsAt = document
		return decode(r, document, &s.settings)
	case kind == "TestAssert" && role == asserted:
		if s.assertAt != nil {
			r.warn(sourceOf(s.assertAt), "this TestAssert is skipped, as by kuttl, which keeps only the last of a step")
		}
		s.assertAt = document
		return decode(r, document, &s.assert)
	case strings.HasPrefix(document.Str("apiVersion"), group+"/") && kind != "TestStep" && kind != "TestAssert":
		return document.Errorf("a step's kinds in %s are TestStep, TestAssert and TestFile, not %q", group, kind)
	case strings.HasPrefix(document.Str("apiVersion"), group+"/"):
		return document.Errorf("kuttl takes no %s here: a TestAssert belongs in NN-assert.yaml, and a TestStep in a file that is applied", kind)
	}
	s.objects[role] = append(s.objects[role], document)
	return nil
}

// readLists adds the objects that a TestStep's apply, assert and error name.
func (r *reader) readLists(s *step, dir string) error {
	for _, list := range []struct {
		role  role
		name  string
		paths []string
	}{{applied, "apply", s.settings.Apply}, {asserted, "assert", s.settings.Assert}, {forbidden, "error", s.settings.Error}} {
		for i, written := range list.paths {
			source := itemSource(s.settingsAt, list.name, i)
			expanded := expandVariables(written, os.Getenv)
			if strings.Contains(expanded, "://") {
				return source.Errorf("a URL is not supported: save the file beside the case")
			}
			path := resolve(dir, expanded)
			if !exists(path) {
				return source.Errorf("there is no %s", resolve(dir, written))
			}
			s.listed = append(s.listed, path)
			if err := r.readListed(s, path, list.role); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *reader) readListed(s *step, path string, as role) error {
	files := []string{path}
	if entries, err := os.ReadDir(path); err == nil {
		files = nil
		for _, entry := range entries {
			if file := filepath.Join(path, entry.Name()); filepath.Ext(file) == ".yaml" && !entry.IsDir() {
				files = append(files, file)
			} else if ext := filepath.Ext(file); ext == ".yml" || ext == ".json" {
				r.warn(scenario.Source{File: file}, "the file is skipped, as by kuttl, which reads only .yaml from a folder")
			}
		}
	}
	for _, file := range files {
		documents, err := r.documents(file)
		if err != nil {
			return err
		}
		for _, document := range documents {
			if err := r.sort(s, document, as); err != nil {
				return err
			}
		}
	}
	return nil
}
