package tap_test

import (
	"net/http"

	"github.com/gorilla/websocket"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/reconverge/reconverge/fixtures/wswatch"
	"github.com/reconverge/reconverge/internal/model/trace"
)

var _ = Describe("a watch over a WebSocket", func() {
	var (
		r    *rig
		path string
	)
	BeforeEach(func() {
		r = newRig()
		path = "/api/v1/namespaces/" + r.namespace + "/configmaps?watch=true&resourceVersion=" + r.add("before").ResourceVersion
	})
	dial := func(config *rest.Config, accept string) *websocket.Conn {
		GinkgoHelper()
		socket, reply, err := wswatch.Dial(ctx, config, config.Host+path, http.Header{"Accept": {accept}})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(func() { socket.Close() })
		Expect(reply.Body.Close()).To(Succeed())
		return socket
	}
	next := func(socket *websocket.Conn) []any {
		GinkgoHelper()
		messageType, message, err := socket.ReadMessage()
		Expect(err).NotTo(HaveOccurred())
		return []any{messageType, string(message)}
	}
	end := func(socket *websocket.Conn) error {
		_, _, err := socket.ReadMessage()
		return err
	}

	DescribeTable("has the server's own messages, and is recorded", func(accept string) {
		want, got := dial(upstream, accept), dial(r.config(usual), accept)
		r.add("a")
		Expect(r.direct.Delete(ctx, "a", metav1.DeleteOptions{})).To(Succeed())
		for range 2 {
			Expect(next(got)).To(Equal(next(want)))
		}
		Expect(r.recorded(trace.Request)).To(Equal([]string{"watch 200"}))
		Expect(r.recorded(trace.Watch)).To(Equal([]string{"ADDED a", "DELETED a"}))
		Eventually(r.Status).Should(And(HaveField("Busy", false), HaveField("Delivered", 2)))
	}, Entry(nil, asJSON), Entry(nil, asProtobuf), Entry(nil, asMetadata))

	It("is held by a freeze, and answers pings meanwhile", func() {
		socket, pongs, events := dial(r.config(usual), asJSON), make(chan string, 1), make(chan []byte, 1)
		socket.SetPongHandler(func(text string) error { pongs <- text; return nil })
		go func() {
			_, message, _ := socket.ReadMessage()
			events <- message
		}()
		thaw := r.Freeze()
		r.add("a")
		r.AwaitArrivals()
		Expect(socket.WriteMessage(websocket.PingMessage, []byte("alive?"))).To(Succeed())
		Eventually(pongs).Should(Receive(Equal("alive?")))
		Expect(events).NotTo(Receive())
		thaw()
		Eventually(events).Should(Receive(ContainSubstring("ADDED")))
	})

	It("ends cleanly when it is closed, and breaks in an outage", func() {
		socket := dial(r.config(usual), asJSON)
		r.arm("type: closeWatch")
		Expect(end(socket)).To(MatchError(&websocket.CloseError{Code: websocket.CloseNormalClosure}))
		socket = dial(r.config(usual), asJSON)
		r.arm("type: outage")
		Expect(end(socket)).To(And(HaveOccurred(), Not(MatchError(&websocket.CloseError{Code: websocket.CloseNormalClosure}))))
	})

	It("is over when its client leaves", func() {
		socket := dial(r.config(usual), asJSON)
		Expect(r.Status().Watching).To(HaveLen(1))
		Expect(socket.Close()).To(Succeed())
		Eventually(r.Status).Should(HaveField("Watching", BeEmpty()))
	})

	It("takes faults on its request, and wants a token", func() {
		r.arm("type: error, status: 503, match: {verb: watch}")
		r.arm("type: cut, match: {verb: watch}")
		Expect(errOf(r.maps(sockets).Watch(ctx, metav1.ListOptions{}))).To(MatchError(apierrors.IsServiceUnavailable, "503"))
		config := r.config(usual)
		Expect(wswatch.Dial(ctx, config, config.Host+path, http.Header{})).Error().To(HaveOccurred())
		Expect(r.recorded(trace.Request)).To(Equal([]string{"watch 503 ServiceUnavailable", "watch 0"}))

		config.BearerToken = "wrong"
		stranger := kubernetes.NewForConfigOrDie(wswatch.Config(config)).CoreV1().ConfigMaps(r.namespace)
		Expect(errOf(stranger.Watch(ctx, metav1.ListOptions{}))).To(MatchError(apierrors.IsUnauthorized, "401"))
	})
})
