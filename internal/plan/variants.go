package plan

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

const takenBack = ", taken back"

// Variants returns the edits that follow from a change which has passed, so that a bug of the change does not show again in them.
// An update or a late label is taken back, and a child is edited in an annotation.
func (e *Exploration) Variants(base Base) []Run {
	var run Run
	switch step := base.Spec.Steps[0]; base.change {
	case updated, labelsLate:
		later := step.Apply[0]
		run = e.run(base.ID+takenBack, replacing(e.all(), later), apply(byKey(base.Spec.Given)[keyOf(later)]))
	case childEdited:
		i := slices.IndexFunc(base.Seen.Children, step.Patch.Object.Matches)
		if i < 0 {
			return nil
		}
		annotation := ownAnnotation(base.Seen.Children[i])
		if annotation == "" {
			return nil
		}
		merge := map[string]any{"metadata": map[string]any{"annotations": map[string]any{annotation: OtherText}}}
		run = e.run(base.ID+"/in an annotation", e.all(), scenario.Step{Patch: &scenario.Patch{Object: step.Patch.Object, Merge: merge}})
	default:
		return nil
	}
	run.group, run.rank = FamilyEdits, 1
	return []Run{run}
}

func (r Run) hasVariants() bool {
	return r.change == updated || r.change == labelsLate || r.change == childEdited
}

// ownAnnotation returns the first that the controller has set to plain text, or "". Where a child has a generation, it may rightly look only at that.
func ownAnnotation(child *unstructured.Unstructured) string {
	annotations := child.GetAnnotations()
	for _, name := range slices.Sorted(maps.Keys(annotations)) {
		value := annotations[name]
		if child.GetGeneration() == 0 && !strings.Contains(name, "kubernetes.io/") && !isDocument(value) && len(object.TimesIn(value)) == 0 {
			return name
		}
	}
	return ""
}
