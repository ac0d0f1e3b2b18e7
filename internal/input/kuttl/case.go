package kuttl

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/input/manifest"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// conversion turns the steps of one case into those of a scenario.
type conversion struct {
	*reader
	dir string
	// crds include those that the case's steps have applied so far.
	crds  scenario.Objects
	steps []scenario.Step
	// known holds what the case has applied of each object, and unsure says that a command may have deleted some.
	known  map[object.Key]*unstructured.Unstructured
	unsure bool
	// creation is the steps, less assert commands, up to the first that deletes or changes an object.
	creation []scenario.Step
	changed  bool
	timeout  int
}

func (r *reader) readCase(dir string) error {
	if file := manifest.ChainsawTest(dir); file != "" {
		return scenario.Source{File: file}.Errorf("this is a test of Chainsaw's, and not of kuttl's; a bare reconverge explore takes what it applies for samples")
	}
	files, skipped, err := r.stepFiles(dir)
	if err != nil {
		return err
	}
	c := &conversion{reader: r, dir: dir, crds: slices.Clone(r.spec.CRDs), known: map[object.Key]*unstructured.Unstructured{}}
	c.add(r.spec.Steps...)
	for _, index := range slices.Sorted(maps.Keys(files)) {
		s, err := r.readStep(dir, files[index])
		if err != nil {
			return err
		}
		if err := c.convert(s); err != nil {
			return err
		}
		skipped = slices.DeleteFunc(skipped, func(path string) bool { return s.uses(path) })
	}
	for _, path := range skipped {
		if isTemplate(path) {
			return scenario.Source{File: path}.Errorf("this step is a template, which kuttl would skip; render the suite, and give the result")
		}
		if manifest.HasDataExtension(path) {
			r.warn(scenario.Source{File: path}, "the file is skipped, as by kuttl, which takes only NUMBER-NAME.yaml, with no other dot")
		}
	}
	if len(c.steps) == len(r.spec.Steps) {
		r.warn(scenario.Source{File: dir}, "the case has no steps, and is skipped")
		return nil
	}
	written := c.scenario()
	r.Cases = append(r.Cases, Case{Written: written, Reordered: reordered(written, c.creation, c.crds)})
	return written.Validate(nil)
}

// uses reports whether the step names a file, in a list or a command.
func (s *step) uses(path string) bool {
	var texts []string
	for _, command := range s.settings.Commands {
		texts = append(texts, command.Command, command.Script)
	}
	for _, command := range s.assert.Commands {
		texts = append(texts, command.Command, command.Script)
	}
	return slices.Contains(s.listed, path) || strings.Contains(strings.Join(texts, " "), filepath.Base(path))
}

func (c *conversion) add(steps ...scenario.Step) {
	c.steps = append(c.steps, steps...)
	if !c.changed {
		c.creation = append(c.creation, steps...)
	}
}

// convert follows kuttl's order: deletes, commands, objects, asserts.
func (c *conversion) convert(s *step) error {
	if err := c.delete(s); err != nil {
		return err
	}
	commands, err := c.commands(s.settings.Commands, place{s.settingsAt, c.dir, c.namespace()})
	if err != nil {
		return err
	}
	c.add(commands...)
	c.unsure = c.unsure || len(c.known) > 0 && slices.ContainsFunc(commands, mayDelete)
	objects, err := objectsOf(s.objects[applied])
	if err != nil {
		return err
	}
	c.apply(objects)

	c.timeout = max(c.timeout, cmp.Or(s.assert.Timeout, c.config.Timeout, defaultTimeout))
	checks, err := c.assertCommands(s)
	if err != nil {
		return err
	}
	c.steps = append(c.steps, checks...)
	expectations, err := c.expectations(s)
	if len(expectations) > 0 {
		c.add(scenario.Step{Expect: expectations, Source: expectations[0].Source})
	}
	return err
}

func (c *conversion) delete(s *step) error {
	var gone []scenario.Expectation
	for i, listed := range s.settings.Delete {
		source := itemSource(s.settingsAt, "delete", i)
		if listed.APIVersion == "" || listed.Kind == "" {
			return source.Errorf("a delete needs apiVersion and kind")
		}
		ref := c.placed(scenario.Ref{APIVersion: listed.APIVersion, Kind: listed.Kind, Namespace: listed.Namespace, Name: listed.Name})
		if listed.Name == "" {
			ref.Labels = listed.Labels
		}
		c.changed = true
		c.add(scenario.Step{Delete: &scenario.Delete{Object: &ref, IfPresent: true}, Source: source})
		// kuttl waits until it is gone. By the time that it is idle, the controller may have made it again.
		gone = append(gone, scenario.Expectation{Object: &ref, Absent: true, CEL: "has(self.metadata.deletionTimestamp)", Source: source})
		maps.DeleteFunc(c.known, func(_ object.Key, obj *unstructured.Unstructured) bool { return ref.Matches(obj) })
	}
	if gone != nil {
		c.add(scenario.Step{Expect: gone, Source: gone[0].Source})
	}
	return nil
}

func (c *conversion) folderName() string {
	absolute, _ := filepath.Abs(c.dir)
	return filepath.Base(absolute)
}

func (c *conversion) scenario() *scenario.Scenario {
	spec := c.spec
	spec.Steps, spec.Within.Duration = c.steps, time.Duration(c.timeout)*time.Second
	if last := spec.Steps[len(spec.Steps)-1]; last.Expect != nil {
		spec.Steps, spec.Expect = spec.Steps[:len(spec.Steps)-1], last.Expect
	}
	namespace := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": c.namespace()}}}
	isIt := func(obj scenario.Object) bool { return object.KeyOf(obj.Unstructured) == object.KeyOf(namespace) }
	if c.namespace() != "default" && !slices.ContainsFunc(spec.Given, isIt) {
		spec.Given = slices.Concat(scenario.Objects{{Unstructured: namespace}}, spec.Given)
	}
	name := c.folderName()
	for n := 2; slices.ContainsFunc(c.Cases, func(other Case) bool { return other.Written.Metadata.Name == name }); n++ {
		name = fmt.Sprintf("%s-%d", c.folderName(), n)
	}
	return &scenario.Scenario{
		APIVersion: scenario.APIVersion, Kind: scenario.Kind, Metadata: scenario.Metadata{Name: name},
		Spec: spec, Source: scenario.Source{File: c.dir},
	}
}

// isTemplate reports whether a file is a step that has yet to be rendered, as 10-install.yaml.j2 is.
func isTemplate(path string) bool {
	rendered := strings.TrimSuffix(path, ".j2")
	name, ok := parseName(filepath.Base(rendered))
	return rendered != path && ok && name.index >= 0 && !exists(rendered)
}
