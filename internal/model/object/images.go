package object

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// MissingTag is that of an image which no node can pull.
const MissingTag = ":does-not-exist"

// HasMissingImage reports whether a container of a Pod, or of a workload's template, has that tag.
func HasMissingImage(obj *unstructured.Unstructured) bool {
	return slices.ContainsFunc(Images(obj), func(image string) bool { return strings.HasSuffix(image, MissingTag) })
}

// Images lists those of a Pod, or of a workload's template.
func Images(obj *unstructured.Unstructured) (images []string) {
	spec := Field[map[string]any](obj.Object, "spec")
	if KeyOf(obj).IsWorkload() {
		spec = Field[map[string]any](spec, "template", "spec")
	} else if !KeyOf(obj).IsCore("Pod") {
		return nil
	}
	for _, container := range slices.Concat(Items(spec, "containers"), Items(spec, "initContainers")) {
		images = append(images, Field[string](container, "image"))
	}
	return images
}
