package plan

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// MissingImages returns the runs in which a sample names an image that does not exist, from its creation or by an update, and is then put right.
func (e *Exploration) MissingImages(reference *trace.Recording) (runs []Run) {
	var images []string
	for _, child := range reference.Children {
		images = append(images, object.Images(child)...)
	}
	if e.spec.Workloads != scenario.WorkloadsReal || len(images) == 0 {
		return nil
	}
	for _, sample := range e.reconciled(reference) {
		if broken, has := e.withMissingImage(sample, images); has {
			name := keyOf(sample).String()
			runs = append(runs,
				e.run(name+" created with a missing image, and put right", without(e.all(), sample), apply(broken), apply(sample)),
				e.run(name+" updated to a missing image, and put right", e.all(), apply(broken), apply(sample)))
		}
	}
	for i := range runs {
		runs[i].group = FamilyPods
	}
	return runs
}

var tagOrDigest = regexp.MustCompile(`(:[^:/@]+)?(@.*)?$`)

// withMissingImage changes the first field that has one of the images, or its tag. Failing that, it sets a spec.image that the schema has.
func (e *Exploration) withMissingImage(sample scenario.Object, images []string) (broken scenario.Object, has bool) {
	broken = sample
	broken.Unstructured = sample.DeepCopy()
	missing := func(image string) string { return image[:tagOrDigest.FindStringIndex(image)[0]] + object.MissingTag }
	var change func(fields map[string]any) bool
	change = func(fields map[string]any) bool {
		return slices.ContainsFunc(slices.Sorted(maps.Keys(fields)), func(name string) bool {
			switch text, _ := fields[name].(string); {
			case text != "" && slices.Contains(images, text) && strings.Contains(strings.ToLower(name), "image"):
				fields[name] = missing(text)
			case name == "tag" && slices.ContainsFunc(images, func(image string) bool { return strings.HasSuffix(image, ":"+text) }):
				fields[name] = strings.TrimPrefix(object.MissingTag, ":")
			default:
				return change(object.Field[map[string]any](fields, name)) || slices.ContainsFunc(object.Items(fields, name), change)
			}
			return true
		})
	}
	if change(object.Field[map[string]any](broken.Object, "spec")) {
		return broken, true
	}
	takesImage := object.SchemasAlong(schemaIn(e.spec.CRDs, sample), "spec.image")["image"]["type"] == "string"
	return broken, takesImage && unstructured.SetNestedField(broken.Object, missing(images[0]), "spec", "image") == nil
}
