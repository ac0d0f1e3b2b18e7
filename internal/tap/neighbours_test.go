package tap_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/trace"
)

var _ = Describe("a server beside the API server", func() {
	var (
		r      *rig
		server *httptest.Server
		served atomic.Int32
	)
	post := func(url string) (string, error) {
		reply, err := server.Client().Post(url, "text/plain", strings.NewReader("hello"))
		if err != nil {
			return "", err
		}
		defer reply.Body.Close()
		body, err := io.ReadAll(reply.Body)
		return reply.Status[:3] + " " + string(body), err
	}
	BeforeEach(func() {
		r = newRig()
		served.Store(0)
		server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			served.Add(1)
			body, _ := io.ReadAll(request.Body)
			_, _ = io.WriteString(w, request.URL.String()+" "+string(body))
		}))
		DeferCleanup(server.Close)
	})

	It("is recorded as an external system, without the query", func() {
		url := must(r.External("idp", server.URL+"/base"))
		r.arm("type: outage")
		r.arm("type: error, status: 503, match: {external: idp, method: POST, path: '/groups/*'}")
		Expect(post(url + "/users?token=secret")).To(Equal("200 /base/users?token=secret hello"))
		Expect(post(url + "/groups/7")).To(HavePrefix("503"))
		Expect(r.recorded(trace.Request)).To(Equal([]string{"POST 200 /users", "POST 503 /groups/7"}))
		Expect(r.Status().LastActivity).NotTo(BeZero())
		Expect(r.External("idp", "nowhere")).Error().To(MatchError(ContainSubstring("http or https URL")))
	})

	DescribeTable("takes faults as an external system", func(fault string, reached int, callbacks []string) {
		url := must(r.External("idp", server.URL))
		r.arm("match: {external: idp}, type: " + fault)
		Expect(post(url)).Error().To(HaveOccurred())
		Expect(served.Load()).To(BeEquivalentTo(reached))
		Expect(r.callbacks()).To(ConsistOf(callbacks))
		Expect(r.faults.Unfired()).To(BeEmpty())
		r.faults.Heal("")
		Expect(post(url)).To(HavePrefix("200"))
	},
		Entry(nil, "cut", 0, nil), Entry(nil, "lostReply", 1, nil), Entry(nil, "outage", 0, nil),
		Entry(nil, "killBefore", 0, []string{"kill "}), Entry(nil, "killAfter", 1, []string{"kill "}),
	)

	It("is out of reach as a webhook while webhooks are down, on an open connection too", func() {
		url := "http://" + must(r.WebhookGate(server.Listener.Addr().String()))
		Expect(post(url)).To(Equal("200 / hello"))
		Expect(r.Status().LastActivity).NotTo(BeZero())
		r.arm("type: webhookDown")
		Expect(post(url)).Error().To(HaveOccurred())
		Expect(post(url)).Error().To(HaveOccurred())
		Expect(r.faults.Fired()).To(ConsistOf("webhooks down at step 0"))
		r.faults.Heal("")
		Expect(post(url)).To(Equal("200 / hello"))
	})
})
