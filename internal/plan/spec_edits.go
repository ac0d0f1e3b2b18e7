package plan

import (
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/spelling"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/plan/edits"
)

// FamilyEdits is that of the runs with invented edits of a spec.
const FamilyEdits = "edits"

const allEdits = "edited"

// WithEdits returns the exploration with the user's word on the fields to edit, or an error for one that no sample has.
func (e *Exploration) WithEdits(given []scenario.Edit) (*Exploration, error) {
	for _, edit := range given {
		if err := edit.Validate(); err != nil {
			return nil, err
		}
		if err := e.checkField(edit); err != nil {
			return nil, err
		}
	}
	other := *e
	other.edits = given
	return &other, nil
}

func (e *Exploration) checkField(edit scenario.Edit) error {
	var known, kinds []string
	for _, obj := range e.inputs {
		schema := e.schemaOf(obj)
		if schema != nil && !slices.Contains(kinds, obj.GetKind()) {
			kinds = append(kinds, obj.GetKind())
		}
		if schema != nil && edit.IsFor(obj.Key()) {
			sample := edits.New(obj.Unstructured, schema, edits.Options{Edits: []scenario.Edit{{Field: edit.Field, Values: []any{true}}}})
			known = slices.Concat(known, []string{"spec", "metadata"}, edits.Names(sample.Fields), sample.Valueless)
		}
	}
	switch {
	case len(known) == 0 && edit.Kind != "":
		return edit.Source.Errorf("no custom resource among the manifests is of the kind %s; %s", edit.Kind, spelling.Hint(edit.Kind, kinds...))
	case len(known) == 0:
		return edit.Source.Errorf("the manifests have no custom resource to edit")
	case slices.Contains(known, edit.Field):
		return nil
	}
	closest := spelling.Closest(edit.Field, known...)
	for _, whole := range known[2:] {
		if closest == "" && strings.HasPrefix(strings.ReplaceAll(edit.Field, "[", ".["), whole+".") {
			closest = whole
		}
	}
	if closest == "" {
		return edit.Source.Errorf("no sample has a field %s that is edited on its own", edit.Field)
	}
	return edit.Source.Errorf("no sample has a field %s that is edited on its own; did you mean %s?", edit.Field, closest)
}

func (e *Exploration) schemaOf(obj scenario.Object) map[string]any {
	if obj.Key().IsWorkload() {
		return edits.WorkloadSchema(obj.GetKind())
	}
	return schemaIn(e.spec.CRDs, obj)
}

func schemaIn(crds scenario.Objects, obj scenario.Object) map[string]any {
	for _, crd := range crds {
		if schema := object.SchemaOf(crd.Unstructured, obj.Unstructured); schema != nil {
			return schema
		}
	}
	return nil
}

// reconciled returns the custom resources that the controller writes to or makes children for, one of each shape and a few of each kind.
// If there are none, it returns those that it watches.
func (e *Exploration) reconciled(reference *trace.Recording) scenario.Objects {
	watched := slices.DeleteFunc(e.sampledInputs(), func(obj scenario.Object) bool {
		return schemaIn(e.spec.CRDs, obj) == nil || len(reference.Events) > 0 && !reference.Requested(obj.Key().GroupKind(), "") && !isWorkedOn(obj, reference)
	})
	worked := slices.DeleteFunc(slices.Clone(watched), func(obj scenario.Object) bool { return !isWorkedOn(obj, reference) })
	if len(worked) == 0 {
		worked = watched
	}
	return fewOfEachKind(worked)
}

// workloads returns a few of the user's own that the controller writes to or makes children for.
func (e *Exploration) workloads(reference *trace.Recording) scenario.Objects {
	return fewOfEachKind(slices.DeleteFunc(e.sampledInputs(), func(obj scenario.Object) bool {
		return !obj.Key().IsWorkload() || !isWorkedOn(obj, reference)
	}))
}

func fewOfEachKind(objects scenario.Objects) (chosen scenario.Objects) {
	shapes, perKind := map[string]bool{}, map[string]int{}
	for _, obj := range objects {
		if kind := obj.Key().QualifiedKind(); !shapes[kind+shapeOf(obj)] && perKind[kind] < samplePerShape {
			shapes[kind+shapeOf(obj)], chosen = true, append(chosen, obj)
			perKind[kind]++
		}
	}
	return chosen
}

func isWorkedOn(obj scenario.Object, reference *trace.Recording) bool {
	key := obj.Key()
	return slices.ContainsFunc(reference.Events, func(e trace.Event) bool {
		return (e.IsWrite() || e.Type == trace.Change && e.Actor == trace.ByController) && e.Object.GroupKind() == key.GroupKind() && e.Object.Name == key.Name
	}) || slices.ContainsFunc(reference.Children, func(child *unstructured.Unstructured) bool {
		return object.Find(object.Items(child.Object, "metadata", "ownerReferences"), "name", key.Name)["kind"] == key.Kind
	})
}

// Editor turns the versions and changes of one sample into runs.
type Editor struct {
	*edits.Sample
	exploration *Exploration
	original    scenario.Object
	// given has all the manifests, and what the edits refer to.
	given scenario.Objects
}

// Editors returns one for each sample whose spec is to be edited.
func (e *Exploration) Editors(reference *trace.Recording) (editors []*Editor) {
	for _, obj := range slices.Concat(e.reconciled(reference), e.workloads(reference)) {
		options := edits.Options{Edits: e.edits, Text: OtherText, Seed: e.seed}
		for _, other := range without(e.all(), obj) {
			options.Others = append(options.Others, other.Unstructured)
		}
		editor := &Editor{Sample: edits.New(obj.Unstructured, e.schemaOf(obj), options), exploration: e, original: obj}
		var needs scenario.Objects
		for _, needed := range editor.Needs {
			needs = append(needs, scenario.Object{Unstructured: needed})
		}
		if editor.given = slices.Concat(e.spec.Given, without(needs, e.all()...), e.inputs); len(editor.Fields) > 0 {
			editors = append(editors, editor)
		}
	}
	return editors
}

func (d *Editor) version(v edits.Version) scenario.Object {
	if len(v) == 0 {
		return d.original
	}
	return scenario.Object{Unstructured: d.Build(v), Source: d.original.Source}
}

// CheckGiven returns an error for the first of the user's own values that the server refuses.
func (d *Editor) CheckGiven(dryRun func(*unstructured.Unstructured) error) error {
	for _, edit := range d.exploration.edits {
		for i, value := range edit.Values {
			if obj := d.With(edit.Field, value); obj != nil && edit.IsFor(d.original.Key()) {
				if err := dryRun(obj); apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsForbidden(err) {
					return edit.Source.Errorf("value %d of %s is refused: %w", i+1, edit.Field, err)
				}
			}
		}
	}
	return nil
}

// Settled returns a run with no step that stands for all the editor's runs. They are in its shard, since each follows from the last.
func (d *Editor) Settled() Run { return d.run(allEdits, d.given) }

func (d *Editor) run(what string, given scenario.Objects, steps ...scenario.Step) Run {
	run := d.exploration.run(keyOf(d.original).String()+": "+what, given, steps...)
	run.group, run.point = FamilyEdits, "edits of "+keyOf(d.original).String()
	return run
}

// Fresh returns the spec that creates a version in a clean cluster. It is the baseline of each change that ends in that version.
func (d *Editor) Fresh(v edits.Version) scenario.Spec {
	return d.run("", d.given, apply(d.version(v))).BaselineSpec()
}

// SampleLast returns a fresh create in which all objects but the sample are given.
func (d *Editor) SampleLast(fresh scenario.Spec) scenario.Spec {
	var applied scenario.Objects
	for _, step := range fresh.Steps {
		applied = append(applied, step.Apply...)
	}
	fresh.Given, fresh.Steps = slices.Concat(fresh.Given, without(applied, d.original)), []scenario.Step{apply(byKey(applied)[keyOf(d.original)])}
	return fresh
}

// Run returns the run of a change.
func (d *Editor) Run(c edits.Change) Run {
	before := d.version(c.Before())
	steps := []scenario.Step{apply(d.version(c.After()))}
	if c.Back {
		steps = append(steps, apply(before))
	}
	run := d.run(d.Describe(c), replacing(d.given, before), steps...)
	// The search has tried the fields apart already.
	run.hasFewestEdits, run.leads = true, c.Leads
	if len(c.Fields) > 1 {
		run.rank = 1
	}
	return run
}

// Walk returns the spec that applies one version after the other.
func (d *Editor) Walk(versions []edits.Version) scenario.Spec {
	var steps []scenario.Step
	for _, v := range versions {
		steps = append(steps, apply(d.version(v)))
	}
	return Plain(d.run("", d.given, steps...).Spec)
}

// Updates returns the runs of the user's own updates of the sample.
func (d *Editor) Updates() (runs []Run) {
	for _, run := range d.exploration.Changes(&trace.Recording{}) {
		if run.change == updated && keyOf(run.Spec.Steps[0].Apply[0]) == keyOf(d.original) {
			runs = append(runs, run)
		}
	}
	return runs
}

// Faults returns the runs in which a write fails, or the controller is killed after one, if an edit takes several.
func (d *Editor) Faults(sweeper *Sweeper, base Base) []Run {
	if len(distinctWrites(base)) < 2 {
		return nil
	}
	base.hasFewestEdits = false
	runs := slices.DeleteFunc(slices.Concat(sweeper.Sweep(base, scenario.SweepKill), sweeper.Sweep(base, scenario.SweepError)), func(run Run) bool { return run.rank > 0 })
	for i := range runs {
		runs[i].point = base.point
	}
	return runs
}
