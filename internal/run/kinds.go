package run

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/cluster/standin"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// kindUse is a place where the spec names a kind.
type kindUse struct {
	kind   string
	source scenario.Source
}

// kindCheck refuses the kinds that the spec names and the cluster lacks.
type kindCheck struct {
	*world
	// unknownKinds are those that a command has yet to install.
	unknownKinds []kindUse
}

// checkKinds refuses an unknown kind before the controller starts. Left alone, it would make an absence come true.
func (k *kindCheck) checkKinds(ctx context.Context) error {
	var uses []kindUse
	var late []object.Key
	addObjects := func(objects scenario.Objects) {
		for _, obj := range objects {
			key := object.KeyOf(obj.Unstructured)
			uses = append(uses, kindUse{key.QualifiedKind(), obj.Source})
			if key.IsCRD() {
				defined := object.Defines(obj.Unstructured)
				late = append(late, object.Key{Group: defined.Group, Kind: defined.Kind})
			}
		}
	}
	addRef := func(ref *scenario.Ref, source scenario.Source) {
		if ref != nil && ref.Kind != "" {
			uses = append(uses, kindUse{kindOf(*ref), source})
		}
	}
	expectations := slices.Concat(k.spec.Expect, k.spec.Never)
	addObjects(k.spec.Given)
	for _, step := range k.spec.Steps {
		addObjects(step.Apply)
		expectations = append(expectations, step.Expect...)
		effect := step.Effect()
		for _, ref := range slices.Concat(effect.Refs, effect.Reads) {
			addRef(&ref, step.Source)
		}
	}
	for _, standIn := range k.spec.StandIns {
		if _, isKnown := k.cluster.Kinds.Find(standIn.Kind); !isKnown {
			uses = append(uses, kindUse{standIn.Kind, standIn.Source})
		} else if err := standin.Check(ctx, k.cluster.Writer, standIn); err != nil {
			return err
		}
	}
	for _, expectation := range expectations {
		addRef(expectation.Object, expectation.Source)
	}
	k.unknownKinds = slices.DeleteFunc(uses, func(u kindUse) bool {
		return slices.ContainsFunc(late, func(key object.Key) bool { return key.IsKind(u.kind) })
	})
	if len(k.spec.Setup) > 0 {
		return nil
	}
	return k.recheckKinds()
}

// recheckKinds spares the kinds that are still unknown while a command is to come, since any may install a CRD.
func (k *kindCheck) recheckKinds() error {
	commandsLeft := slices.ContainsFunc(k.spec.Steps[k.step:], func(step scenario.Step) bool { return step.Exec != nil && !step.IsCheck() })
	var unknown []kindUse
	for _, u := range k.unknownKinds {
		if _, err := k.cluster.Kinds.Resolve(u.kind); err != nil {
			if !commandsLeft {
				return u.source.Errorf("%w", err)
			}
			unknown = append(unknown, u)
		}
	}
	k.unknownKinds = unknown
	return nil
}

func (w *world) createdCRDs() (created []*unstructured.Unstructured) {
	crds := w.cluster.Mirror.OfKind(catalog.CRDKind)
	for _, crd := range w.spec.CRDs {
		delete(crds, crd.Key())
	}
	for _, input := range w.seen.Inputs {
		delete(crds, input.Object)
	}
	for _, key := range slices.SortedFunc(maps.Keys(crds), object.Key.Compare) {
		if w.cluster.Mirror.IsRunsCRD(crds[key]) {
			created = append(created, crds[key])
		}
	}
	return created
}
