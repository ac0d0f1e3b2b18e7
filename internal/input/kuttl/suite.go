// Package kuttl reads kuttl suites by kuttl's own rules, and turns their cases into scenarios.
package kuttl

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	kuttl "github.com/kudobuilder/kuttl/pkg/apis/testharness/v1beta1"

	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

const (
	// defaultNamespace stands for kuttl's random one. A fixed name lets runs be compared.
	defaultNamespace = "kuttl-test"
	defaultTimeout   = 30
)

// Case is a kuttl test case.
type Case struct {
	// Written is the case as kuttl would run it.
	Written *scenario.Scenario
	// Reordered creates the case's objects in any order. It is nil if there is only one way to.
	Reordered *scenario.Scenario
}

// Suite is what [Load] read.
type Suite struct {
	Cases []Case
	// Warnings name what is passed over, by kuttl or only here.
	Warnings []string
}

// reader reads the cases that share one configuration.
type reader struct {
	*Suite
	config kuttl.TestSuite
	// source is where the configuration is, and base the folder that kuttl would be run in.
	source   scenario.Source
	document *yamltree.Node
	base     string
	// spec is what every case starts from.
	spec scenario.Spec
}

// Load reads configuration files, folders of cases and single cases. Each case gets
// what common sets up besides its suite's. Any error is a [*scenario.Error].
func Load(common scenario.Spec, paths ...string) (*Suite, error) {
	suite := &Suite{}
	for _, path := range paths {
		r := &reader{Suite: suite, base: ".", spec: common}
		if err := r.load(path); err != nil {
			return nil, asInputError(err)
		}
	}
	return suite, nil
}

func (r *reader) load(path string) error {
	dirs, err := r.locate(path)
	if err != nil {
		return err
	}
	if len(dirs) == 0 {
		return scenario.Source{File: path}.Errorf("no kuttl test case found; one is a folder of files such as 00-install.yaml and 00-assert.yaml")
	}
	if err := r.setUp(); err != nil {
		return err
	}
	var mistakes []error
	for _, dir := range dirs {
		mistakes = append(mistakes, r.readCase(dir))
	}
	return errors.Join(mistakes...)
}

func (r *reader) warn(source scenario.Source, format string, args ...any) {
	r.addWarning(source.String() + ": " + fmt.Sprintf(format, args...))
}

func (r *reader) addWarning(text string) {
	if !slices.Contains(r.Warnings, text) {
		r.Warnings = append(r.Warnings, text)
	}
}

func (r *reader) namespace() string { return cmp.Or(r.config.Namespace, defaultNamespace) }

// setUp turns the configuration into what comes before each case.
func (r *reader) setUp() error {
	r.spec.CRDs, r.spec.Given = slices.Clone(r.spec.CRDs), slices.Clone(r.spec.Given)
	for i, dir := range append([]string{r.config.CRDDir}, r.config.ManifestDirs...) {
		objects, err := r.manifestsBelow(dir)
		if err != nil {
			return err
		}
		for _, obj := range objects {
			switch key := object.KeyOf(obj.Unstructured); {
			case key.IsCRD():
				r.spec.CRDs = slices.DeleteFunc(r.spec.CRDs, func(crd scenario.Object) bool { return crd.GetName() == key.Name })
				r.spec.CRDs = append(r.spec.CRDs, obj)
			case i == 0:
				r.warn(obj.Source, "%s is skipped, as by kuttl: crdDir installs only CRDs", key)
			default:
				r.spec.Given = append(r.spec.Given, r.asCreated(obj, r.spec.CRDs))
			}
		}
	}
	// A suite that asks for no bare control plane counts on its workloads becoming ready.
	if r.spec.Workloads == "" && !r.config.StartControlPlane {
		r.spec.Workloads = scenario.WorkloadsReady
	}
	if r.config.StartKIND {
		r.warn(r.source, "startKIND and its settings are not used: --cluster chooses the cluster")
	}
	if r.config.Config != nil {
		return r.source.Errorf("config is not supported: name the cluster with --kubeconfig and --context")
	}
	r.spec.AllowUnknownFields = true
	var err error
	r.spec.Setup, r.spec.Steps, err = r.setUpCommands()
	return err
}

// manifestsBelow reads a folder as kuttl reads crdDir and manifestDirs: to any depth.
func (r *reader) manifestsBelow(dir string) (objects scenario.Objects, err error) {
	if dir == "" {
		return nil, nil
	}
	err = filepath.WalkDir(resolve(r.base, dir), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return r.source.Errorf("%w", err)
		}
		if entry.IsDir() || !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path)) {
			return nil
		}
		documents, err := r.documents(path)
		if err != nil {
			return err
		}
		found, err := objectsOf(documents)
		objects = append(objects, found...)
		return err
	})
	return objects, err
}

func resolve(base, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}
