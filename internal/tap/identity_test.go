package tap_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/tap"
)

func whoAmI(config *rest.Config) (string, error) {
	review, err := kubernetes.NewForConfigOrDie(config).AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	return review.Status.UserInfo.Username, err
}

func tokenFor(namespace, account string) string {
	accounts := direct.CoreV1().ServiceAccounts(namespace)
	must(accounts.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: account}}, metav1.CreateOptions{}))
	return must(accounts.CreateToken(ctx, account, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})).Status.Token
}

var _ = Describe("a token from a TokenRequest", func() {
	DescribeTable("acts as its service account, and is recorded and faulted", func(w wire, subject string) {
		r := newRig(func(o *tap.Options) { o.Impersonate = subject })
		config := r.config(w)
		config.BearerToken = tokenFor(r.namespace, "tenant")
		Expect(whoAmI(config)).To(Equal("system:serviceaccount:" + r.namespace + ":tenant"))
		maps := kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps(r.namespace)
		Expect(errOf(maps.Watch(ctx, metav1.ListOptions{}))).To(MatchError(ContainSubstring(`:tenant" cannot watch`)))
		r.arm("type: killBefore")
		Expect(errOf(maps.Create(ctx, configMap("a"), metav1.CreateOptions{}))).To(HaveOccurred())
		Expect(r.recorded(trace.Request)).To(Equal([]string{"get 201", "watch 403 Forbidden", "create a 0"}))
		Expect(r.callbacks()).To(ConsistOf("kill one"))

		config.Impersonate.UserName = "admin"
		Expect(whoAmI(config)).Error().To(MatchError(ContainSubstring(`:tenant" cannot impersonate`)))
	}, Entry(nil, usual, ""), Entry(nil, wires[1], "limited"), Entry(nil, wires[2], "limited"))

	It("is told from one that nobody issued, which reaches no fault", func() {
		r := newRig()
		r.arm("type: error")
		config := r.config(usual)
		config.BearerToken = tokenFor(r.namespace, "tenant") + "x"
		Expect(whoAmI(config)).Error().To(MatchError(apierrors.IsUnauthorized, "401"))
		Expect(r.Status().Requests).To(BeZero())
		Expect(r.TurnedAway()).To(ContainSubstring("401"))
	})
})

var _ = Describe("a controller that impersonates", Ordered, func() {
	const account = "system:serviceaccount:default:impersonator"
	var asItself *rest.Config
	BeforeAll(func() {
		may := func(group, resource, name string) rbacv1.PolicyRule {
			return rbacv1.PolicyRule{Verbs: []string{"impersonate"}, APIGroups: []string{group}, Resources: []string{resource}, ResourceNames: []string{name}}
		}
		meta := metav1.ObjectMeta{Name: "impersonator"}
		must(direct.RbacV1().ClusterRoles().Create(ctx, &rbacv1.ClusterRole{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{
			may("", "users", "ann"), may("", "groups", "red"), may("", "serviceaccounts", "tenant"),
			may(authenticationv1.GroupName, "uids", "1"), may(authenticationv1.GroupName, "userextras/example.com/team", "red"),
		}}, metav1.CreateOptions{}))
		must(direct.RbacV1().ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
			ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: meta.Name}, Subjects: []rbacv1.Subject{{Kind: "User", Name: account}},
		}, metav1.CreateOptions{}))
		asItself = rest.AnonymousClientConfig(upstream)
		asItself.BearerToken = tokenFor("default", "impersonator")
		asItself.Impersonate.UserName = "ann"
		Eventually(whoAmI).WithArguments(asItself).Should(Equal("ann"))
	})

	type as = rest.ImpersonationConfig
	DescribeTable("gets the answer that the server gives to its own account", func(wanted as, allowed bool) {
		tapped := newRig(func(o *tap.Options) { o.Impersonate = account }).config(usual)
		tapped.Impersonate, asItself.Impersonate = wanted, wanted
		user, err := whoAmI(tapped)
		if allowed {
			Expect(user, err).To(And(Equal(wanted.UserName), Equal(must(whoAmI(asItself)))))
		} else {
			Expect(err).To(MatchError(apierrors.IsForbidden, "403"))
			Expect(err).To(MatchError(errOf(whoAmI(asItself)).Error()))
		}
	},
		Entry("a user", as{UserName: "ann"}, true),
		Entry("an account", as{UserName: "system:serviceaccount:a:tenant"}, true),
		Entry("every part", as{UserName: "ann", UID: "1", Groups: []string{"red"}, Extra: map[string][]string{"example.com/team": {"red"}}}, true),
		Entry("another user", as{UserName: "bob"}, false),
		Entry("another account", as{UserName: "system:serviceaccount:a:ann"}, false),
		Entry("another group", as{UserName: "ann", Groups: []string{"red", "system:masters"}}, false),
		Entry("another UID", as{UserName: "ann", UID: "2"}, false),
		Entry("another extra", as{UserName: "ann", Extra: map[string][]string{"example.com/team": {"blue"}}}, false),
	)

	It("cannot add a group to itself", func() {
		r := newRig(func(o *tap.Options) { o.Impersonate = account })
		Expect(open(r.config(usual), "/api/v1/secrets", "Impersonate-Group", "system:masters")).To(HaveHTTPStatus(400))
		Expect(open(r.config(usual), "/api/v1/secrets", "Impersonate-User", "")).To(HaveHTTPStatus(403))
	})
})
