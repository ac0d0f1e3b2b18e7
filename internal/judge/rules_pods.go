package judge

import (
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
)

// isRetainedClaim covers a claim that a StatefulSet made for a Pod which only one of the runs ever had.
func (c comparison) isRetainedClaim(d state.Difference) bool {
	if _, made := state.StatefulSetOf(d.Object, c.got, c.want); !made || d.Field != "" || c.withinRun {
		return false
	}
	return c.tamperedWithWorkload() || d.Extra() && !c.baselineTookTheSameSteps()
}

// isOutgrownTemplate covers the size in a claim template, which cannot be changed, if the claims themselves have the right one.
func (c comparison) isOutgrownTemplate(d state.Difference) bool {
	isSize := func(d state.Difference) bool { return strings.HasSuffix(d.Field, ".resources.requests.storage") }
	if !d.Object.IsKind("StatefulSet.apps") || !strings.HasPrefix(d.Field, "spec.volumeClaimTemplates[") || !isSize(d) || c.withinRun {
		return false
	}
	isItsClaim := func(key object.Key) bool {
		set, _ := state.StatefulSetOf(key, c.got)
		return set == d.Object
	}
	return slices.ContainsFunc(c.got.Keys(), isItsClaim) && !c.anyDifference(func(other state.Difference) bool { return isSize(other) && isItsClaim(other.Object) })
}

// awaitsForcedRollback covers all that differs while Kubernetes' own rolling update is stuck on a Pod of an earlier template.
func (c comparison) awaitsForcedRollback(state.Difference) bool {
	return c.once("forced rollback", func() bool {
		return slices.ContainsFunc(c.got.Keys(), func(key object.Key) bool {
			pod := c.got.Objects[key]
			set := c.got.Objects[object.WorkloadOrSelf(pod)]
			return key.IsCore("Pod") && set != nil && set.GetKind() == "StatefulSet" &&
				object.Field[string](set.Object, "spec", "updateStrategy", "type") == "RollingUpdate" &&
				object.HasMissingImage(pod) && !object.HasMissingImage(set)
		})
	})
}
