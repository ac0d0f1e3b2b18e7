package controller_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/reconverge/reconverge/controller"
	devportal "github.com/reconverge/reconverge/controller/api/v1alpha1"
)

var aWrite = MatchRegexp(`^(POST|PUT|PATCH|DELETE) `)

var _ = Describe("The controller", func() {
	Context("at rest", func() {
		BeforeEach(func() {
			cleanCluster()
			applyAll()
			first := start()
			approvedAutomatically()
			first.stop()
		})

		It("writes only what changed, after a restart", func() {
			c := start()
			patch(key, `metadata: {annotations: {touched: "yes"}}`)
			apply(rotatedValue)
			holds(enforcement, "second-value")
			Consistently(c.sent).Should(HaveEach(Or(Not(aWrite), And(HavePrefix("PUT "), HaveSuffix(enforcement.GetName())))))
		})

		It("takes nothing away because a stale cache lacks an input", func() {
			c := start(interceptor.Funcs{Get: func(ctx context.Context, c client.WithWatch, name client.ObjectKey, o client.Object, opts ...client.GetOption) error {
				if name.Name == value.GetName() {
					return apierrors.NewNotFound(corev1.Resource("secrets"), name.Name)
				}
				return c.Get(ctx, name, o, opts...)
			}})
			// A second live read shows that the first pass is over, and that it is repeated while the cache disagrees.
			Eventually(func() int { return strings.Count(strings.Join(c.sent(), " "), "/secrets/"+value.GetName()) }).Should(BeNumerically(">", 1))
			Expect(c.sent()).NotTo(ContainElement(aWrite))
		})

		It("grants nothing because a stale cache lacks a denial", func() {
			remove(key)
			remove(enforcement)
			apply(denial, key)
			c := start(interceptor.Funcs{List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
				if _, approvals := list.(*devportal.APIKeyApprovalList); approvals {
					return nil
				}
				return c.List(ctx, list, opts...)
			}})
			reaches(key, "Denied/Denied")
			Expect(c.sent()).NotTo(ContainElement(HavePrefix("POST ")))
		})

		It("loses no event when it cannot look up the dependents", func() {
			var failing atomic.Bool
			var failures atomic.Int32
			start(interceptor.Funcs{List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
				if _, keys := list.(*devportal.APIKeyList); keys && failing.Load() {
					failures.Add(1)
					return errors.New("lookup failed")
				}
				return c.List(ctx, list, opts...)
			}})
			apply(rotatedValue)
			holds(enforcement, "second-value")
			failing.Store(true)
			apply(value)
			Eventually(failures.Load).Should(BeNumerically(">", 5))
			failing.Store(false)
			holds(enforcement, "first-value")
		})
	})

	It("names a CRD that is missing", func() {
		cleanCluster("config/crd/*", "../fixtures/crds/[gk]*")
		Expect(controller.Setup(new(instance).newManager())).To(MatchError(ContainSubstring("PlanPolicy")))
	})

	It("works with Gateway API's own HTTPRoute CRD", func() {
		module := strings.TrimSpace(string(must(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/gateway-api").Output())))
		cleanCluster("config/crd/*", "../fixtures/crds/*kuadrant*", module+"/config/crd/standard/*_httproutes.yaml")
		start()
		applyAll()
		approvedAutomatically()
		reaches(product, "Ready/HTTPRouteAccepted PlanPolicyDiscovered/Found AuthPolicyDiscovered/Found")
		gets(key, "status.apiHostname", "api.example.com")
	})

	It("works with Kuadrant's own CRDs, which add defaults to the status and prune it", func() {
		const upstream = "../../shared/crds/devportal"
		if _, err := os.Stat(upstream); err != nil {
			Skip("needs the CRDs of Kuadrant's developer-portal-controller in ../shared/crds/devportal, beside the repository")
		}
		cleanCluster(upstream+"/*", "../fixtures/crds/*")
		authPolicy = with(authPolicy, `spec: {rules: {unknownToTheProduct: {}}}`)
		applyAll()
		c := start()
		approvedAutomatically()
		Expect(field(product, "status.discoveredAuthScheme")).To(And(ContainSubstring("allNamespaces"), Not(ContainSubstring("unknown"))))

		before := len(c.sent())
		for _, o := range []obj{product, key, request, autoApproval} {
			patch(o, `metadata: {labels: {touched: "yes"}}`)
		}
		apply(rotatedValue)
		holds(enforcement, "second-value")
		Consistently(func() []string { return c.sent()[before:] }).ShouldNot(ContainElement(And(aWrite, ContainSubstring("devportal.kuadrant.io"))))

		patch(authPolicy, `spec: {rules: {authentication: {api-key: {credentials: null}}}}`)
		gets(key, "status.authScheme.credentials", "null")
		apply(denial)
		reaches(key, "Denied/Denied")
		reaches(denial, "Valid/Valid")
	})
})
