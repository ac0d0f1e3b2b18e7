package run

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// placeScaffolding adds the install's Deployments, which stay out of the state, and then its custom resources.
func (i *installer) placeScaffolding(ctx context.Context) error {
	if objects := i.placement.Scaffolding; len(objects) > 0 {
		if _, err := i.cluster.Writer.Install(ctx, contents(objects)); err != nil {
			named := slices.DeleteFunc(slices.Clone(objects), func(obj scenario.Object) bool {
				return !strings.Contains(err.Error(), i.KeyOf(obj).String()+":")
			})
			return blameInput(sourceNamedIn(err, named), "cannot place the install", err)
		}
	}
	return each(ctx, i.placement.Last, i.writer.Apply)
}

// fillBoundRoles gives rules to view, edit and the like, which are empty with no controller manager.
func (i *installer) fillBoundRoles(ctx context.Context) error {
	if i.cluster.Site().Full || i.pods.isReal() {
		return nil
	}
	return each(ctx, install.BoundClusterRoles(i.spec.Install), func(ctx context.Context, key object.Key) error {
		role := i.cluster.Mirror.Get(key)
		if role == nil || role.Object["aggregationRule"] == nil {
			return nil
		}
		rules := install.AggregatedRules(role, slices.Collect(maps.Values(i.cluster.Mirror.OfKind(key.GroupKind()))))
		patch, _ := json.Marshal(map[string]any{"rules": rules}) // They were decoded from JSON.
		return i.cluster.Writer.Patch(ctx, key, types.MergePatchType, patch, "")
	})
}

// isSource reports whether the controller's container reads an object, and so cannot be up to admit it.
func (i *installer) isSource(obj scenario.Object) bool {
	return i.setting.Pod != nil && slices.Contains(i.setting.Pod.Sources(), i.KeyOf(obj))
}

// isImplied picks a given Namespace that says nothing, and would only take its labels from the install's.
func (i *installer) isImplied(obj scenario.Object) bool {
	return obj.Key().IsCore("Namespace") && len(obj.GetLabels())+len(obj.GetAnnotations()) == 0 &&
		len(install.Except(scenario.Objects{obj}, i.placement.Lasting)) == 0
}
