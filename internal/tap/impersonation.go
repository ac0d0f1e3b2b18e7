package tap

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// checkImpersonation returns the refusal of a request that impersonates beyond the controller's rights, or nil.
// The API server cannot judge that: the tap itself impersonates the controller, so the server sees the administrator ask.
func (u *upstream) checkImpersonation(request *http.Request) (*metav1.Status, error) {
	rights := rightsToImpersonate(request.Header)
	if u.user == "" || hasOwnToken(request) || len(rights) == 0 {
		return nil, nil
	}
	if request.Header.Get(authenticationv1.ImpersonateUserHeader) == "" {
		return failure(http.StatusBadRequest, "requested a group, a UID or an extra without impersonating a user"), nil
	}
	for _, right := range rights {
		allowed, err := u.allows(request.Context(), right)
		if err != nil {
			return nil, err
		}
		if !allowed {
			return failure(http.StatusForbidden, forbidden(u.user, right)), nil
		}
	}
	return nil, nil
}

// rightsToImpersonate follows the API server's own reading of the headers.
func rightsToImpersonate(header http.Header) (rights []authorizationv1.ResourceAttributes) {
	need := func(right authorizationv1.ResourceAttributes, names ...string) {
		for _, right.Name = range names {
			right.Verb = "impersonate"
			rights = append(rights, right)
		}
	}
	user := header.Get(authenticationv1.ImpersonateUserHeader)
	if account, ok := strings.CutPrefix(user, "system:serviceaccount:"); ok && strings.Count(account, ":") == 1 {
		namespace, name, _ := strings.Cut(account, ":")
		need(authorizationv1.ResourceAttributes{Resource: "serviceaccounts", Namespace: namespace}, name)
	} else if user != "" {
		need(authorizationv1.ResourceAttributes{Resource: "users"}, user)
	}
	need(authorizationv1.ResourceAttributes{Resource: "groups"}, header.Values(authenticationv1.ImpersonateGroupHeader)...)
	if uid := header.Get(authenticationv1.ImpersonateUIDHeader); uid != "" {
		need(authorizationv1.ResourceAttributes{Group: authenticationv1.GroupName, Resource: "uids"}, uid)
	}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		if key, ok := strings.CutPrefix(name, authenticationv1.ImpersonateUserExtraHeaderPrefix); ok {
			key = strings.ToLower(key)
			if unescaped, err := url.PathUnescape(key); err == nil {
				key = unescaped
			}
			need(authorizationv1.ResourceAttributes{Group: authenticationv1.GroupName, Resource: "userextras", Subresource: key}, header[name]...)
		}
	}
	return rights
}

// forbidden is worded as the API server words it.
func forbidden(user string, right authorizationv1.ResourceAttributes) string {
	place := "at the cluster scope"
	if right.Namespace != "" {
		place = fmt.Sprintf("in the namespace %q", right.Namespace)
	}
	return fmt.Sprintf("%s %q is forbidden: User %q cannot impersonate resource %q in API group %q %s",
		strings.TrimSuffix(right.Resource+"."+right.Group, "."), right.Name, user,
		strings.TrimSuffix(right.Resource+"/"+right.Subresource, "/"), right.Group, place)
}
