package simulation

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/reconverge/reconverge/internal/subject"
)

var errDead = errors.New("the controller is no longer running")

// life is one manager, from its start to its end. Goroutines cannot be killed,
// so a dead one is only cancelled and cut off: nothing that it does is seen.
type life struct {
	*host
	ctx    context.Context
	cancel context.CancelFunc
	log    logr.Logger
	began  time.Time

	dead, ended atomic.Bool
	// webhooks is set before elected.
	webhooks webhook.Server
	// serving says that its webhook server has been seen to listen.
	serving atomic.Bool
	// exit is set before dead if the manager ended by itself.
	exit atomic.Pointer[subject.Exit]
	// elected is closed once the controllers are being started.
	elected atomic.Pointer[<-chan struct{}]
	// reconciling and handling count the reconciles and event handlers under way.
	reconciling, handling atomic.Int32
}

func newLife(h *host) *life {
	l := &life{host: h, began: time.Now()}
	l.log = newLogger(l)
	l.ctx, l.cancel = context.WithCancel(logr.NewContext(context.Background(), l.log))
	return l
}

func (l *life) run() {
	defer l.world.markBusy()
	defer l.ended.Store(true)
	// A failed assertion of the testing package leaves through here.
	end := &subject.Exit{State: "its setup did not return"}
	defer func() { l.end(end) }()
	defer l.catch()

	mgr, err := l.newManager()
	if err == nil {
		err = l.launcher.Setup(hosted{mgr, l})
	}
	if err != nil {
		end = &subject.Exit{State: "its setup failed", Output: err.Error()}
		return
	}
	l.elected.Store(new(mgr.Elected()))
	end = &subject.Exit{State: "its manager stopped"}
	if err := mgr.Start(l.ctx); err != nil {
		end.Output = err.Error()
	}
}

func (l *life) newManager() (manager.Manager, error) {
	options := manager.Options{Scheme: l.launcher.Scheme}
	if l.launcher.Configure != nil {
		l.launcher.Configure(&options)
	}
	l.impose(&options)
	l.webhooks = options.WebhookServer
	// Nothing can listen on port 0, so a client that drops the transport reaches nothing.
	return manager.New(&rest.Config{Host: "http://127.0.0.1:0", Transport: l, QPS: -1}, options)
}

// RoundTrip is the manager's only way to the API server.
func (l *life) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Body != nil {
		defer request.Body.Close()
	}
	if err := l.refusal(request); err != nil {
		return nil, err
	}
	return l.world.send(l, request)
}

func (l *life) refusal(request *http.Request) error {
	if err := request.Context().Err(); err != nil || !l.dead.Load() {
		return err
	}
	return errDead
}

// end notes that the manager ended by itself, unless it was told to.
func (l *life) end(exit *subject.Exit) {
	if l.ctx.Err() == nil && !l.dead.Load() {
		l.exit.CompareAndSwap(nil, exit)
		l.dead.Store(true)
		l.world.markBusy()
	}
}

// catch, when deferred, turns a panic that would end a process into the end of this manager alone.
func (l *life) catch() {
	if value := recover(); value != nil {
		l.crash(fmt.Sprint(value))
	}
}

func (l *life) crash(message string) {
	message = "panic: " + message
	stack := string(debug.Stack())
	l.end(&subject.Exit{State: "a panic", Panic: message, Site: subject.PanicSite(stack), Output: message + "\n" + stack})
}

func (l *life) isElected() bool {
	elected := l.elected.Load()
	if elected == nil {
		return false
	}
	select {
	case <-*elected:
		return true
	default:
		return false
	}
}
