package object

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// SchemaOf returns the OpenAPI schema that a CRD has for an object's version, or nil if it is not that object's.
func SchemaOf(crd, obj *unstructured.Unstructured) map[string]any {
	kind := obj.GroupVersionKind()
	if Defines(crd) != kind.GroupKind() {
		return nil
	}
	return Field[map[string]any](Find(Items(crd.Object, "spec", "versions"), "name", kind.Version), "schema", "openAPIV3Schema")
}

// SchemasAlong returns the schemas of a field such as spec.rules[0].host and of those around it, by name, as far as they are known.
func SchemasAlong(schema map[string]any, path string) map[string]map[string]any {
	found := map[string]map[string]any{}
	for name := range strings.SplitSeq(path, ".") {
		name, _, isList := strings.Cut(name, "[")
		if schema = Field[map[string]any](schema, "properties", name); schema == nil {
			break
		}
		if found[name] = schema; isList {
			schema = Field[map[string]any](schema, "items")
		}
	}
	return found
}

var readOnce = regexp.MustCompile(`(?i)\bimmutable\b|(can ?not|can't|may not|must not|should not) be (changed|updated|modified|altered)|` +
	`\b(read|set|used|applied|evaluated|honou?red) (only )?once\b|only [a-z ]{0,40}(creation|created|first (time|start|reconcile)|initiali[sz]|bootstrap)|` +
	`(creation|create)[ -](time )?only|(changes?|changing|updates?|updating) [a-z ]{0,50}(no effect|ignored|not (supported|applied|take effect))`)

// containerFields say "Cannot be updated" in Kubernetes' own types, which is true of a Pod and not of its template.
var containerFields = strings.Fields(`args command containers env envFrom image imagePullPolicy initContainers lifecycle livenessProbe name ports
	readinessProbe resources startupProbe terminationMessagePath terminationMessagePolicy volumeMounts workingDir`)

// IsReadOnce reports whether the description of a field, or of one around it, says that a change of it is not acted on.
func IsReadOnce(schema map[string]any, path string) bool {
	for name, own := range SchemasAlong(schema, path) {
		if name != "spec" && SaysReadOnce(name, Field[string](own, "description")) {
			return true
		}
	}
	return false
}

// SaysReadOnce is [IsReadOnce] for one description.
func SaysReadOnce(name, description string) bool {
	description = strings.Join(strings.Fields(description), " ")
	if slices.Contains(containerFields, name) {
		description = strings.ReplaceAll(description, "Cannot be updated", "")
	}
	return readOnce.MatchString(description)
}
