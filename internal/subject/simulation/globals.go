package simulation

import (
	"context"
	"net/http"
	"net/url"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// bubbles holds each virtual controller by the number of its bubble.
var bubbles sync.Map

// currentSubject returns the virtual controller that the caller is a part of, or nil.
func currentSubject() *virtual {
	found, _ := bubbles.Load(currentBubble())
	v, _ := found.(*virtual)
	return v
}

// These are set before any goroutine can read them. Outside a simulation they act as before.
func init() {
	// One of the handlers sleeps until just after the last error, which by another bubble's clock may be hours ahead.
	handlers := utilruntime.ErrorHandlers
	utilruntime.ErrorHandlers = []utilruntime.ErrorHandler{func(ctx context.Context, err error, message string, values ...any) {
		if currentSubject() != nil {
			log.FromContext(ctx).Error(err, message, values...)
			return
		}
		for _, handle := range handlers {
			handle(ctx, err, message, values...)
		}
	}}

	// A connection that one bubble leaves in the pool is a fatal error for whoever takes it next.
	if transport, ok := http.DefaultTransport.(*http.Transport); ok && transport.Proxy != nil {
		proxy := transport.Proxy
		transport.Proxy = func(request *http.Request) (*url.URL, error) {
			if v := currentSubject(); v != nil {
				defer v.markBusy()
				return nil, v.launcher.declareUnfit("it makes an HTTP request of its own, to "+request.URL.Host, shorten(string(debug.Stack())))
			}
			return proxy(request)
		}
	}
}

// claimGlobalLogger sends what a virtual controller logs through ctrl.Log to its trace. It does nothing if the test has set a logger.
var claimGlobalLogger = sync.OnceFunc(func() { log.SetLogger(logr.New(globalSink{})) })

type globalSink struct {
	name   string
	values []any
}

func (globalSink) Init(logr.RuntimeInfo)  {}
func (globalSink) Enabled(level int) bool { return level == 0 }

func (s globalSink) WithName(name string) logr.LogSink { return globalSink{name, s.values} }

func (s globalSink) WithValues(values ...any) logr.LogSink {
	return globalSink{s.name, slices.Concat(s.values, values)}
}

func (s globalSink) Info(_ int, message string, values ...any) { s.logger().Info(message, values...) }

func (s globalSink) Error(err error, message string, values ...any) {
	s.logger().Error(err, message, values...)
}

func (s globalSink) logger() logr.Logger {
	if v := currentSubject(); v != nil {
		if l := v.current.Load(); l != nil {
			return l.log.WithName(s.name).WithValues(s.values...)
		}
	}
	return logr.Discard()
}
