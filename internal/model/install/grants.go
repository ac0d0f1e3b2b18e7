package install

import (
	"cmp"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/rights"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// Grant is what one binding allows.
type Grant struct {
	// Namespace is empty for all.
	Namespace string
	Rights    []rights.Right
}

// Allows reports whether the grant covers a verb on the kind that a CRD defines, or on a subresource of it such as "/status".
func (g Grant) Allows(verb string, crd map[string]any, subresource string) bool {
	needed := rights.Right{Verb: verb, Group: object.Field[string](crd, "group"), Resource: object.Field[string](crd, "names", "plural") + subresource}
	return slices.ContainsFunc(g.Rights, func(r rights.Right) bool {
		return (r.Group == needed.Group || r.Group == "*") && r.Covers(needed) // The first is far the quicker.
	})
}

// Workload is what an install runs, and what that may do.
type Workload struct {
	*Deployment
	Grants []Grant
}

// Workloads returns those of an install as it is written that could be its controller.
func Workloads(objects scenario.Objects) (all []Workload, err error) {
	if objects, err = withDeployments(scenario.Spec{Install: objects}); err != nil {
		return nil, err
	}
	objects = Sort(objects).Rest
	deployments, err := Deployments(objects)
	for _, d := range deployments {
		account := (&Pod{Deployment: d}).accountName()
		all = append(all, Workload{d, grantsOf(objects, func(_, name string) bool { return name == account })})
	}
	return all, err
}

// grantsOf returns what the objects allow a service account.
func grantsOf(objects scenario.Objects, isAccount func(namespace, name string) bool) (grants []Grant) {
	known := byKey(objects)
	var clusterRoles []*unstructured.Unstructured
	for _, obj := range objects {
		if obj.Key().IsKind(clusterRoleKind) {
			clusterRoles = append(clusterRoles, obj.Unstructured)
		}
	}
	for _, binding := range objects {
		home := keyOf(binding).Namespace
		if !slices.ContainsFunc(accountsOf(binding), func(s rbacv1.Subject) bool { return isAccount(cmp.Or(s.Namespace, home), s.Name) }) {
			continue
		}
		ref := read[rbacv1.RoleBinding](binding.Unstructured).RoleRef
		key := object.Key{Group: rbacv1.GroupName, Kind: ref.Kind, Namespace: metav1.NamespaceDefault, Name: ref.Name}
		if ref.Kind == "Role" {
			key.Namespace = home
		}
		var grant Grant
		if binding.GetKind() != "ClusterRoleBinding" {
			grant.Namespace = home
		}
		if role, found := known[key]; found {
			rules := &unstructured.Unstructured{Object: map[string]any{"rules": AggregatedRules(role.Unstructured, clusterRoles)}}
			grant.Rights = rights.In(read[rbacv1.Role](rules).Rules)
		} else if ref.Name == "cluster-admin" {
			grant.Rights = []rights.Right{{Verb: "*", Group: "*", Resource: "*"}}
		}
		grants = append(grants, grant)
	}
	return grants
}

// accountsOf returns the service accounts that an object binds.
func accountsOf(obj scenario.Object) []rbacv1.Subject {
	if obj.Key().Group != rbacv1.GroupName {
		return nil
	}
	return slices.DeleteFunc(read[rbacv1.RoleBinding](obj.Unstructured).Subjects, func(s rbacv1.Subject) bool { return s.Kind != rbacv1.ServiceAccountKind })
}
