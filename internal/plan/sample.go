package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/model/scenario"
)

const (
	// sampleAbove is the number of objects up to which each gets runs of its own.
	sampleAbove = 24
	// samplePerShape and samplePerKind bound how many do beyond that.
	samplePerShape = 3
	samplePerKind  = 12
)

// sample says which of the objects get runs of their own: of each kind the first of every shape, then the second, and so on.
func sample(objects scenario.Objects, shape func(scenario.Object) string) []bool {
	if len(objects) <= sampleAbove {
		return slices.Repeat([]bool{true}, len(objects))
	}
	var rounds [samplePerShape][]int
	perShape := map[string]int{}
	for i, obj := range objects {
		likeness := keyOf(obj).QualifiedKind() + " " + shape(obj)
		if n := perShape[likeness]; n < samplePerShape {
			rounds[n] = append(rounds[n], i)
			perShape[likeness]++
		}
	}
	chosen, perKind := make([]bool, len(objects)), map[string]int{}
	for _, i := range slices.Concat(rounds[:]...) {
		kind := keyOf(objects[i]).QualifiedKind()
		chosen[i] = perKind[kind] < samplePerKind
		perKind[kind]++
	}
	return chosen
}

// shapeOf is equal for objects that set the same fields.
func shapeOf(obj scenario.Object) string { return strings.Join(changedFields(nil, obj.Object), " ") }

// sampledUpdates takes updates for alike if they change the same fields.
func (e *Exploration) sampledUpdates() []bool {
	first := byKey(e.all())
	return sample(e.updates, func(update scenario.Object) string {
		return strings.Join(changedFields(first[keyOf(update)].Object, update.Object), " ")
	})
}

// labelledNamespaces returns the given namespaces whose labels can come late.
func (e *Exploration) labelledNamespaces() scenario.Objects {
	return slices.DeleteFunc(slices.Clone(e.spec.Given), func(obj scenario.Object) bool {
		return !keyOf(obj).IsCore("Namespace") || len(obj.GetLabels()) == 0
	})
}

// Sampling says, in a sentence each, of which objects and updates only some get runs of their own.
func (e *Exploration) Sampling() (sentences []string) {
	namespaces := e.labelledNamespaces()
	if counts := countSampled(slices.Concat(e.inputs, namespaces), slices.Concat(sample(e.inputs, shapeOf), sample(namespaces, shapeOf))); counts != "" {
		sentences = append(sentences, "Alike objects were sampled. All are applied, but only these are moved, changed and deleted one by one: "+counts+".")
	}
	if counts := countSampled(e.updates, e.sampledUpdates()); counts != "" {
		sentences = append(sentences, "Alike updates were sampled. Only these are tried one by one: "+counts+".")
	}
	return sentences
}

func countSampled(objects scenario.Objects, chosen []bool) string {
	total, taken := map[string]int{}, map[string]int{}
	for i, obj := range objects {
		total[obj.GetKind()]++
		if chosen[i] {
			taken[obj.GetKind()]++
		}
	}
	var counts []string
	for _, kind := range slices.Sorted(maps.Keys(total)) {
		if taken[kind] < total[kind] {
			counts = append(counts, fmt.Sprintf("%d of %d of the kind %s", taken[kind], total[kind], kind))
		}
	}
	return strings.Join(counts, ", ")
}
