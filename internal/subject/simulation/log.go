package simulation

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/reconverge/reconverge/internal/model/trace"
)

// controller-runtime has no hook around a reconcile, but it logs these on the
// worker's own goroutine, to a logger that carries the reconcile's names.
const (
	logsStart            = "Reconciling"
	logsStartLevel       = 5
	logsSuccess          = "Reconcile successful"
	logsRequeue          = "Reconcile done"
	logsFailure          = "Reconciler error"
	logsUnrecoveredPanic = "Observed a panic in reconciler: "
)

// maxLineBytes bounds a line of the controller's output.
const maxLineBytes = 8 << 10

// sink puts the controller's log into the trace, and follows its reconciles by it.
type sink struct {
	life   *life
	format funcr.Formatter
	// controller and object say whose logger this is.
	controller, object string
	// reconcileLog is nil outside a reconcile.
	reconcile *reconcileLog
}

// reconcileLog is one reconcile.
type reconcileLog struct {
	name       string
	begin, end sync.Once
}

func newLogger(l *life) logr.Logger {
	return logr.New(&sink{life: l, format: funcr.NewFormatter(funcr.Options{})})
}

func (*sink) Init(logr.RuntimeInfo) {}

func (s *sink) Enabled(level int) bool {
	return level == 0 || level == logsStartLevel && s.reconcile != nil
}

func (s *sink) WithName(name string) logr.LogSink {
	next := *s
	next.format.AddName(name)
	return &next
}

func (s *sink) WithValues(values ...any) logr.LogSink {
	next := *s
	next.format.AddValues(values)
	if s.reconcile == nil && len(values) > 0 && values[0] == "reconcileID" {
		next.reconcile = &reconcileLog{name: s.describe()}
	}
	return &next
}

func (s *sink) describe() string {
	if s.object == "" {
		return fmt.Sprintf("a reconcile of the controller %s", s.controller)
	}
	return fmt.Sprintf("the reconcile of %s by the controller %s", s.object, s.controller)
}

func (s *sink) Info(level int, message string, values ...any) {
	switch {
	case level == 0:
		s.print(s.format.FormatInfo(level, message, values))
		if value, ok := strings.CutPrefix(message, logsUnrecoveredPanic); ok && s.reconcile != nil {
			// The worker is about to panic again, which would end every test.
			s.life.crash(value)
			runtime.Goexit()
		}
	case message == logsStart:
		s.reconcile.begin.Do(s.begin)
	case message == logsSuccess || strings.HasPrefix(message, logsRequeue):
		s.reconcile.end.Do(s.end)
	}
}

func (s *sink) Error(err error, message string, values ...any) {
	s.print(s.format.FormatError(err, message, values))
	if s.reconcile != nil && message == logsFailure {
		s.reconcile.end.Do(s.end)
	}
}

func (s *sink) begin() {
	l := s.life
	l.world.admit(l, s.controller, s.reconcile.name)
	l.reconciling.Add(1)
	if !l.dead.Load() {
		l.recordSome(trace.Event{Type: trace.Lifecycle, Verb: trace.Reconcile, By: s.reconcile.name, Text: s.reconcile.name + " starts"})
	}
}

func (s *sink) end() {
	s.life.reconciling.Add(-1)
	s.life.world.markBusy()
}

func (s *sink) print(prefix, text string) {
	if s.life.dead.Load() {
		return
	}
	if text = strings.TrimSpace(prefix + " " + text); len(text) > maxLineBytes {
		// The cut falls before a value, because a part of a Secret value would not be masked.
		text = text[:max(0, strings.LastIndex(text[:maxLineBytes], `"="`))] + "…"
	}
	s.life.world.mark()
	s.life.Recorder.Record(trace.Event{Type: trace.Output, Text: text})
}

func isReconcile(ctx context.Context) bool { return controller.ReconcileIDFromContext(ctx) != "" }

// logIn returns the reconcile that a context belongs to, or nil.
func logIn(ctx context.Context) *reconcileLog {
	if s, ok := logr.FromContextOrDiscard(ctx).GetSink().(*sink); ok {
		return s.reconcile
	}
	return nil
}

func reconcileIn(ctx context.Context) string {
	if p := logIn(ctx); p != nil {
		return p.name
	}
	return ""
}

// reconcileID tells apart the requests of reconciles that are themselves paced.
func reconcileID(ctx context.Context) string {
	if logIn(ctx) == nil {
		return ""
	}
	return string(controller.ReconcileIDFromContext(ctx))
}
