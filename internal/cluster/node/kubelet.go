package node

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/cri-streaming/pkg/streaming/remotecommand"

	"github.com/reconverge/reconverge/internal/model/webhook"
)

// streamIdleLimit is the kubelet's own default.
const streamIdleLimit = 4 * time.Hour

// kubelet is the endpoint to which the API server passes pods/exec and pods/log, once it has checked the request.
type kubelet struct {
	*answerer
	port    int
	server  *http.Server
	life    context.Context
	end     context.CancelFunc
	serving sync.WaitGroup
	// answering counts the commands and logs that are being worked on.
	answering atomic.Int64
}

// startKubelet serves only a client that has the API server's own certificate.
func startKubelet(apiServer []byte, answers Answers) (*kubelet, error) {
	own, err := webhook.Loopback()
	if err != nil {
		return nil, err
	}
	clients := x509.NewCertPool()
	clients.AppendCertsFromPEM(apiServer)
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{
		Certificates: []tls.Certificate{own}, ClientCAs: clients, ClientAuth: tls.RequireAndVerifyClientCert, MinVersion: tls.VersionTLS12,
	})
	if err != nil {
		return nil, err
	}
	k := &kubelet{answerer: &answerer{Answers: answers}, port: listener.Addr().(*net.TCPAddr).Port}
	k.life, k.end = context.WithCancel(context.Background())
	routes := http.NewServeMux()
	routes.HandleFunc("/exec/{namespace}/{pod}/{container}", k.serveExec)
	routes.HandleFunc("/containerLogs/{namespace}/{pod}/{container}", k.serveLog)
	routes.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "the simulated node serves only exec and logs", http.StatusNotImplemented)
	})
	k.server = &http.Server{
		Handler: routes, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
		BaseContext: func(net.Listener) context.Context { return k.life },
	}
	k.serving.Go(func() { _ = k.server.Serve(listener) }) // It ends only when closed.
	return k, nil
}

func (k *kubelet) isBusy() bool { return k.answering.Load() > 0 }

func (k *kubelet) close() {
	k.end()
	_ = k.server.Close()
	k.serving.Wait()
	k.removeState()
}

func targetOf(request *http.Request) target {
	return target{request.PathValue("namespace"), request.PathValue("pod"), request.PathValue("container")}
}

func (k *kubelet) serveExec(w http.ResponseWriter, request *http.Request) {
	streams, err := remotecommand.NewOptions(request)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	in := targetOf(request)
	remotecommand.ServeExec(w, request, executor{k, in}, in.pod, "", in.container, request.URL.Query()["command"], streams,
		streamIdleLimit, remotecommand.DefaultStreamCreationTimeout, remotecommand.SupportedStreamingProtocols)
}

// executor implements [remotecommand.Executor].
type executor struct {
	*kubelet
	in target
}

func (e executor) ExecInContainer(ctx context.Context, _, _, _ string, command []string, stdin io.Reader, stdout, stderr io.WriteCloser,
	_ bool, _ <-chan remotecommand.TerminalSize, _ time.Duration,
) error {
	e.answering.Add(1)
	defer e.answering.Add(-1)
	return e.answer(ctx, e.in, command, streams{stdin, orDiscard(stdout), orDiscard(stderr)})
}

func orDiscard(w io.WriteCloser) io.Writer {
	if w == nil {
		return io.Discard
	}
	return w
}

func (k *kubelet) serveLog(w http.ResponseWriter, request *http.Request) {
	k.answering.Add(1)
	text, err := k.log(request.Context(), targetOf(request), request.FormValue("tailLines"))
	k.answering.Add(-1)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/plain")
	_, _ = io.WriteString(w, text)
	if request.FormValue("follow") == "true" {
		_ = http.NewResponseController(w).Flush()
		<-request.Context().Done()
	}
}
