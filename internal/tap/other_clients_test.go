package tap_test

import (
	"crypto/rand"
	"io"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

var _ = Describe("a client in another language", func() {
	var r *rig
	BeforeEach(func() { r = newRig() })
	get := func(query string) *http.Response {
		return open(r.config(wires[1]), "/api/v1/namespaces/"+r.namespace+"/configmaps"+query, "Accept", "*/*")
	}

	DescribeTable("has the list that fills its cache told from a lookup", func(list, watch string) {
		inform := func() {
			GinkgoHelper()
			Expect(get(list).StatusCode).To(Equal(200))
			Expect(get(watch + r.add(strings.ToLower(rand.Text())).ResourceVersion).StatusCode).To(Equal(200))
		}
		inform()
		r.arm("type: lookup")
		Expect(get(list).StatusCode).To(Equal(500), "it is watching, so this is a lookup")

		r.arm("name: gone, type: relist")
		r.faults.Heal("gone")
		inform()

		r.Forget("one")
		Expect(get("?labelSelector=a").StatusCode).To(Equal(500))
		Expect(get("?limit=1").StatusCode).To(Equal(500))
		inform()
	},
		Entry("kube-rs", "?&limit=500", "?&watch=true&timeoutSeconds=290&allowWatchBookmarks=true&resourceVersion="),
		Entry("kopf, JavaScript and Python", "", "?watch=true&resourceVersion="),
	)

	It("that names a resourceVersion only in its first list, as fabric8 does, has its next one told from a lookup", func() {
		Expect(get("?resourceVersion=0").StatusCode).To(Equal(200))
		Expect(get("?watch=true").StatusCode).To(Equal(200))
		r.arm("type: lookup")
		Expect(get("").StatusCode).To(Equal(500), "it is watching, so this is a lookup")
		Expect(r.recorder.Events()).To(ContainElements(
			And(HaveField("Verb", "list"), HaveField("FillsCache", true)), And(HaveField("Code", 500), HaveField("FillsCache", false))))
		r.arm("name: gone, type: relist")
		r.faults.Heal("gone")
		Expect(get("").StatusCode).To(Equal(200))
	})

	It("is waited for when a fault refuses the list that fills its cache", func() {
		get("")
		get("?watch=true")
		r.Forget("one")
		r.arm("type: error, match: {verb: list}")
		Expect(get("").StatusCode).To(Equal(500))
		Expect(r.busy()).To(BeTrue())
		get("")
		get("?watch=true")
		Eventually(r.busy).Should(BeFalse())
	})

	It("gets an injected error with every field that kube-rs requires", func() {
		r.arm("type: error")
		Expect(io.ReadAll(get("").Body)).To(And(
			ContainSubstring(`"status":"Failure"`), ContainSubstring(`"message":"`), ContainSubstring(`"reason":"InternalError"`), ContainSubstring(`"code":500`)))
	})

	It("is marked if it retries a 5xx itself, and gets a 408 that OkHttp does not retry", func() {
		config := r.config(usual)
		config.UserAgent = "fabric8-kubernetes-client/7.3.1"
		must(kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps(r.namespace).List(ctx, metav1.ListOptions{}))
		must(r.maps(usual).List(ctx, metav1.ListOptions{}))
		Expect(r.recorder.Events()).To(HaveExactElements(HaveField("ClientRetries", true), HaveField("ClientRetries", false)))
		r.arm("type: error, status: 408")
		r.arm("type: error, status: 503")
		Expect(get("").Header.Get("Retry-After")).To(Equal("1"))
		Expect(get("").Header.Get("Retry-After")).To(BeEmpty())
	})
})

var _ = Describe("client-go's plain list before its informer starts", func() {
	It("stays a lookup", func() {
		r := newRig()
		must(r.maps(usual).List(ctx, metav1.ListOptions{}))
		r.inform(usual, false).stop()
		r.Forget("one")
		r.arm("type: lookup")
		Expect(errOf(r.maps(usual).List(ctx, metav1.ListOptions{}))).To(HaveOccurred())
	})
})
