package run

import (
	"reflect"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/rights"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// observeRights adds to the observation what the controller's role grants, and what it has needed. It needs the events attributed.
func (w *world) observeRights() {
	if w.seen.Users = w.users(); w.seen.Untapped || w.tap.User() == "" {
		return
	}
	w.seen.GrantedRights, w.seen.UsedRights = w.grantedRights(), w.tap.UsedRights()
	w.seen.AbsentGroups = w.absentGroups()
	own := map[uint64]bool{}
	for _, e := range w.seen.Events {
		own[e.Revision] = own[e.Revision] || e.Type == trace.Change && e.Actor == trace.ByController
	}
	var forOwners []rights.Right
	for _, change := range w.history.changes() {
		if own[change.Revision] && change.New != nil {
			forOwners = append(forOwners, w.rightsToSetOwners(change)...)
			// Nobody may hand on a right that they lack.
			w.seen.UsedRights = slices.Concat(w.seen.UsedRights, rightsOfRole(change.New), w.rightsBoundBy(change.New))
		}
	}
	w.seen.UsedRights = rights.Sorted(append(w.seen.UsedRights, forOwners...))
	// Once is enough to say it.
	if w.Pace == Patient {
		w.seen.MissingForOwners = slices.DeleteFunc(rights.Sorted(forOwners), func(needed rights.Right) bool {
			return slices.ContainsFunc(w.seen.GrantedRights, func(granted rights.Right) bool { return granted.Covers(needed) })
		})
	}
}

func (w *world) absentGroups() (groups []string) {
	served := map[string]bool{}
	for _, kind := range w.cluster.Kinds.All() {
		served[kind.Group] = true
	}
	for _, r := range w.seen.GrantedRights {
		if (r.Verb == "create" || r.Verb == rbacv1.VerbAll) && !served[r.Group] && !(object.Key{Group: r.Group}).IsBuiltIn() {
			groups = append(groups, r.Group)
		}
	}
	return slices.Compact(groups)
}

// grantedRights leaves out what every account has through its groups.
func (w *world) grantedRights() (granted []rights.Right) {
	account := strings.TrimPrefix(w.tap.User(), "system:serviceaccount:")
	for _, kind := range []string{"RoleBinding", "ClusterRoleBinding"} {
		for key, binding := range w.cluster.Mirror.OfKind(schema.GroupKind{Group: rbacv1.GroupName, Kind: kind}) {
			if slices.ContainsFunc(object.Items(binding.Object, "subjects"), func(s map[string]any) bool {
				namespace, named := s["namespace"].(string)
				if !named {
					namespace = key.Namespace
				}
				return s["kind"] == rbacv1.ServiceAccountKind && namespace+":"+object.Field[string](s, "name") == account
			}) {
				granted = append(granted, w.rightsBoundBy(binding)...)
			}
		}
	}
	return rights.Sorted(granted)
}

func (w *world) rightsBoundBy(binding *unstructured.Unstructured) []rights.Right {
	role := object.Key{Group: rbacv1.GroupName, Kind: object.Field[string](binding.Object, "roleRef", "kind"), Name: object.Field[string](binding.Object, "roleRef", "name")}
	if role.Kind == "Role" {
		role.Namespace = binding.GetNamespace()
	}
	return rightsOfRole(w.cluster.Mirror.Get(role))
}

func rightsOfRole(obj *unstructured.Unstructured) []rights.Right {
	var role rbacv1.ClusterRole
	if obj == nil || object.KeyOf(obj).Group != rbacv1.GroupName || runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &role) != nil {
		return nil
	}
	return rights.In(role.Rules)
}

// rightsToSetOwners returns what the admission plug-in OwnerReferencesPermissionEnforcement asks of a write.
func (w *world) rightsToSetOwners(change object.Change) (needed []rights.Right) {
	need := func(verb string, key object.Key, subresource string) {
		if r, err := w.cluster.Kinds.Get(key.GroupKind()); err == nil {
			needed = append(needed, rights.Right{Verb: verb, Group: r.Group, Resource: r.Resource + subresource})
		}
	}
	owners := change.New.GetOwnerReferences()
	if change.Old != nil {
		if reflect.DeepEqual(change.Old.GetOwnerReferences(), owners) {
			return nil
		}
		need("delete", change.Key(), "")
	}
	for _, owner := range owners {
		if owner.BlockOwnerDeletion != nil && *owner.BlockOwnerDeletion {
			need("update", object.OwnerKey(change.New, owner.APIVersion, owner.Kind, owner.Name), "/finalizers")
		}
	}
	return needed
}
