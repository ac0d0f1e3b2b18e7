package install

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// withDeployments returns the install with a Deployment for whatever else runs a controller. One copy of it is run in any case.
func withDeployments(spec scenario.Spec) (all scenario.Objects, err error) {
	for _, obj := range spec.Install {
		parts := scenario.Objects{obj}
		if obj.Key().IsKind(bundleKind) {
			if parts, err = unpackBundle(obj, spec.Namespace); err != nil {
				return nil, err
			}
		}
		all = append(all, parts...)
	}
	names := []string{spec.Subject.Container}
	for _, program := range spec.Controllers {
		names = append(names, program.Container)
	}
	hasNone := !slices.ContainsFunc(all, func(obj scenario.Object) bool { return obj.Key().IsKind(deploymentKind) && isInstalled(obj) })
	for i, obj := range all {
		isNamed := func(name string) bool { return strings.Split(name, "/")[0] == obj.GetName() }
		if (obj.Key().IsKind("StatefulSet.apps") || obj.Key().IsKind("DaemonSet.apps")) && (hasNone || slices.ContainsFunc(names, isNamed)) {
			all[i] = changed(obj, asDeployment)
		}
	}
	return all, nil
}

func asDeployment(workload map[string]any) {
	spec := object.Field[map[string]any](workload, "spec")
	volumes := object.Field[[]any](spec, "template", "spec", "volumes")
	for _, claim := range object.Items(spec, "volumeClaimTemplates") {
		volumes = append(volumes, map[string]any{"name": object.Field[string](claim, "metadata", "name"), "emptyDir": map[string]any{}})
		_ = unstructured.SetNestedSlice(spec, volumes, "template", "spec", "volumes") // A Pod's spec that is no map is refused later.
	}
	maps.DeleteFunc(spec, func(name string, _ any) bool { return name != "selector" && name != "template" })
	workload["kind"] = "Deployment"
	delete(workload, "status")
}
