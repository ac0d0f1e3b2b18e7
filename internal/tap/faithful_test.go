package tap_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/tap"
)

const (
	asJSON     = "application/json"
	asProtobuf = "application/vnd.kubernetes.protobuf"
	asMetadata = asProtobuf + ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
	asTable    = asJSON + ";as=Table;g=meta.k8s.io;v=v1"
)

var _ = Describe("with no fault", func() {
	var r *rig
	BeforeEach(func() { r = newRig() })

	It("replies with the server's own bytes", func() {
		big := configMap("big")
		big.Data = map[string]string{"filler": strings.Repeat("x", 200_000)}
		must(r.direct.Create(ctx, big, metav1.CreateOptions{}))
		path := "/api/v1/namespaces/" + r.namespace + "/configmaps"
		list := path + "?resourceVersionMatch=Exact&resourceVersion=" + r.add("small").ResourceVersion
		for _, w := range wires {
			for _, path := range []string{"/version", path + "/big", path + "/absent", list, list + "&limit=1", list + "&labelSelector=a%3Db"} {
				for _, accept := range []string{asJSON, asProtobuf} {
					headers := []string{"Accept", accept, "Accept-Encoding", "gzip"}
					want, got := open(upstream, path, headers...), open(r.config(w), path, headers...)
					Expect(got.StatusCode).To(Equal(want.StatusCode))
					Expect(got.Header["Content-Type"]).To(Equal(want.Header["Content-Type"]))
					Expect(got.Header["Content-Encoding"]).To(Equal(want.Header["Content-Encoding"]))
					Expect(io.ReadAll(got.Body)).To(Equal(must(io.ReadAll(want.Body))), "%v %s %s", w, path, accept)
				}
			}
		}
		Expect(open(r.config(usual), path+"/big", "Accept-Encoding", "gzip").Header.Get("Content-Encoding")).To(Equal("gzip"))
	})

	It("streams the server's own bytes, and reads the events in each form", func() {
		path := "/api/v1/namespaces/" + r.namespace + "/configmaps?watch=1&timeoutSeconds=2&resourceVersion=" + r.add("before").ResourceVersion
		r.add("a")
		Expect(r.direct.Delete(ctx, "a", metav1.DeleteOptions{})).To(Succeed())
		want, got := map[string]*http.Response{}, map[string]*http.Response{}
		for _, accept := range []string{asJSON, asProtobuf, asMetadata, asTable} {
			want[accept], got[accept] = open(upstream, path, "Accept", accept), open(r.config(usual), path, "Accept", accept)
		}
		for accept := range want {
			stream := must(io.ReadAll(got[accept].Body))
			if accept != asTable { // A Table has the object's age in it.
				Expect(stream).To(Equal(must(io.ReadAll(want[accept].Body))), accept)
			}
		}
		Expect(r.recorded(trace.Watch)).To(ConsistOf(strings.Split(strings.Repeat(",ADDED a,DELETED a", 4)[1:], ",")))
	})

	for _, w := range wires {
		It(fmt.Sprint("records requests and reports writes over ", w), func() {
			maps := r.maps(w)
			generated := configMap("")
			generated.GenerateName, generated.Data = "gen-", map[string]string{"zipped": strings.Repeat("x", 200_000)}
			generated = must(maps.Create(ctx, generated, metav1.CreateOptions{}))
			applied := must(maps.Apply(ctx, applycorev1.ConfigMap("a", r.namespace), metav1.ApplyOptions{FieldManager: "test"}))
			Expect(errOf(maps.Create(ctx, configMap("a"), metav1.CreateOptions{}))).To(MatchError(apierrors.IsAlreadyExists, "exists"))
			must(maps.Create(ctx, configMap("dry"), metav1.CreateOptions{DryRun: []string{"All"}}))
			Expect(maps.Delete(ctx, "a", metav1.DeleteOptions{DryRun: []string{"All"}})).To(Succeed())
			Expect(maps.Delete(ctx, "a", metav1.DeleteOptions{})).To(Succeed())
			must(maps.List(ctx, metav1.ListOptions{}))
			must(r.client(w).AuthorizationV1().SelfSubjectRulesReviews().Create(ctx, &authorizationv1.SelfSubjectRulesReview{
				Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: r.namespace},
			}, metav1.CreateOptions{}))

			Expect(r.recorded(trace.Request)).To(Equal([]string{
				"create " + generated.Name + " 201 gen-", "patch a 201", "create a 409 AlreadyExists",
				"create dry 201 dry run", "delete a 200 dry run", "delete a 200", "list 200", "get 201",
			}))
			Expect(r.callbacks()).To(Equal([]string{
				"wrote " + generated.Name + " " + generated.ResourceVersion, "wrote a " + applied.ResourceVersion, "wrote a 0",
			}))
			Expect(generated.ManagedFields[0].Manager).To(Equal("tap.test"))
			Expect(r.Status()).To(And(HaveField("Busy", false), HaveField("Requests", 8), HaveField("Latency", BeNumerically(">", 0))))
		})
	}

	It("takes Leases and Events for neither activity nor history", func() {
		client, meta := r.client(usual), metav1.ObjectMeta{Name: "a"}
		must(client.CoordinationV1().Leases(r.namespace).Create(ctx, &coordinationv1.Lease{ObjectMeta: meta}, metav1.CreateOptions{}))
		must(client.CoreV1().Events(r.namespace).Create(ctx, &corev1.Event{
			ObjectMeta: meta, InvolvedObject: corev1.ObjectReference{Namespace: r.namespace},
		}, metav1.CreateOptions{}))
		Expect(r.Status()).To(And(HaveField("LastActivity", BeZero()), HaveField("Leader", "one"), HaveField("Requests", 2)))
		Expect(r.recorder.Events()).To(BeEmpty())
		Expect(r.callbacks()).To(HaveLen(1))
	})

	It("wants its token", func() {
		config := r.config(usual)
		for _, config.BearerToken = range []string{"", "wrong"} {
			Expect(errOf(kubernetes.NewForConfigOrDie(config).ServerVersion())).To(MatchError(apierrors.IsUnauthorized, "401"))
		}
	})

	It("acts as the given user", func() {
		r = newRig(func(o *tap.Options) { o.Impersonate = "nobody" })
		Expect(errOf(r.maps(usual).Get(ctx, "a", metav1.GetOptions{}))).To(MatchError(ContainSubstring(`User "nobody" cannot get`)))
	})

	It("refuses a request past its limit", func() {
		huge := configMap("huge")
		huge.BinaryData = map[string][]byte{"a": make([]byte, 17<<20)}
		Expect(errOf(r.maps(wires[2]).Create(ctx, huge, metav1.CreateOptions{}))).To(MatchError(ContainSubstring("up to 16 MiB")))
	})
})
