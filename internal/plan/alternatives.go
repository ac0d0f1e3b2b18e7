package plan

import (
	"slices"

	"github.com/reconverge/reconverge/internal/model/scenario"
)

// alternative is objects to start from, in place of the inputs with their names.
type alternative struct {
	name    string
	objects scenario.Objects
}

// WithAlternative returns an exploration that also starts from other versions of some inputs. They are never applied as updates.
func (e *Exploration) WithAlternative(name string, objects scenario.Objects) (*Exploration, error) {
	if len(without(objects, e.inputs...)) == len(objects) {
		return nil, scenario.Source{File: name}.Errorf("it is given as an alternative, but no manifest has the name of one of its objects")
	}
	with := *e
	with.alternatives = append(slices.Clip(e.alternatives), alternative{name, objects})
	return &with, nil
}

// Alternatives returns a fresh create for each.
func (e *Exploration) Alternatives() (runs []Run) {
	for _, alternative := range e.alternatives {
		other := *e
		other.inputs = slices.Concat(without(alternative.objects, e.all()...), replacing(e.inputs, alternative.objects...))
		other.placeNamespaces(nil)
		run := other.run("the given order with "+alternative.name, other.spec.Given, other.creation(other.inputs)...)
		run.target, run.rank = "alternative", rankPermuted
		runs = append(runs, run)
	}
	return runs
}
