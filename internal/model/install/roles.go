package install

import (
	"reflect"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

const clusterRoleKind = "ClusterRole.rbac.authorization.k8s.io"

// aggregateRoles does the controller manager's part, since a run may have none.
func (n *normalizer) aggregateRoles() {
	var roles []*unstructured.Unstructured
	for _, obj := range slices.Concat(n.Install, n.Given) {
		if obj.Key().IsKind(clusterRoleKind) {
			roles = append(roles, obj.Unstructured)
		}
	}
	for i, obj := range n.Install {
		if obj.Key().IsKind(clusterRoleKind) && obj.Object["aggregationRule"] != nil {
			n.Install[i] = changed(obj, func(fields map[string]any) { fields["rules"] = AggregatedRules(obj.Unstructured, roles) })
		}
	}
}

// AggregatedRules returns the rules that a ClusterRole gathers from the others, in the controller manager's order.
func AggregatedRules(role *unstructured.Unstructured, all []*unstructured.Unstructured) []any {
	all = slices.SortedFunc(slices.Values(all), func(a, b *unstructured.Unstructured) int { return strings.Compare(a.GetName(), b.GetName()) })
	rules, visited := []any{}, map[string]bool{}
	var gather func(*unstructured.Unstructured)
	gather = func(role *unstructured.Unstructured) {
		if visited[role.GetName()] {
			return
		}
		visited[role.GetName()] = true
		aggregation := read[rbacv1.ClusterRole](role).AggregationRule
		if aggregation == nil {
			for _, rule := range object.Field[[]any](role.Object, "rules") {
				if !slices.ContainsFunc(rules, func(known any) bool { return reflect.DeepEqual(known, rule) }) {
					rules = append(rules, rule)
				}
			}
			return
		}
		for _, written := range aggregation.ClusterRoleSelectors {
			selector, err := metav1.LabelSelectorAsSelector(&written)
			for _, other := range all {
				if err == nil && selector.Matches(labels.Set(other.GetLabels())) {
					gather(other)
				}
			}
		}
	}
	gather(role)
	return rules
}

// BoundClusterRoles returns the keys of those that the objects bind, and do not define.
func BoundClusterRoles(objects scenario.Objects) (keys []object.Key) {
	for _, obj := range objects {
		key := object.Key{Group: rbacv1.GroupName, Kind: object.Field[string](obj.Object, "roleRef", "kind"), Name: object.Field[string](obj.Object, "roleRef", "name")}
		defines := func(other scenario.Object) bool { return other.GetKind() == key.Kind && other.GetName() == key.Name }
		if key.IsKind(clusterRoleKind) && !slices.ContainsFunc(objects, defines) && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}
