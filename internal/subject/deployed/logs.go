package deployed

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/subject"
)

const (
	// searchedLines is how far back from a container's end a panic is looked for, and tailLines how much is shown.
	searchedLines = 2000
	tailLines     = 40
)

// logs copies what the controller's containers print into the trace.
type logs struct {
	client   kubernetes.Interface
	recorder *trace.Recorder
	ctx      context.Context
	cancel   context.CancelFunc
	copying  sync.WaitGroup
	// followed says of each container whether it has printed anything.
	followed map[string]*atomic.Bool
	lines    atomic.Int64
}

func newLogs(client kubernetes.Interface, recorder *trace.Recorder) *logs {
	ctx, cancel := context.WithCancel(context.Background())
	return &logs{client: client, recorder: recorder, ctx: ctx, cancel: cancel, followed: map[string]*atomic.Bool{}}
}

// follow starts to copy the output of a pod's running container, and reports whether that is a new one.
func (l *logs) follow(p pod) bool {
	if l.followed[p.main.ContainerID] != nil {
		return false
	}
	spoke := &atomic.Bool{}
	l.followed[p.main.ContainerID] = spoke
	l.copying.Go(func() {
		record := func(line string) {
			l.record(line)
			spoke.Store(true)
		}
		if err := l.read(l.ctx, p, corev1.PodLogOptions{Follow: true}, record); err != nil && l.ctx.Err() == nil {
			l.recorder.Record(trace.Event{Type: trace.Lifecycle, Text: "the log of pod " + p.Name + " cannot be read: " + err.Error()})
		}
	})
	return true
}

// isSilent reports whether a pod's container is followed, and is yet to print a line.
func (l *logs) isSilent(p pod) bool {
	spoke := l.followed[p.main.ContainerID]
	return spoke != nil && !spoke.Load()
}

// last returns the end of an ended container's output, and the message of its panic if it had one.
func (l *logs) last(ctx context.Context, p pod, containerID string) (output, panicked string) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	var lines []string
	options := corev1.PodLogOptions{Previous: p.running(), TailLines: new(int64(searchedLines))}
	err := l.read(ctx, p, options, func(line string) {
		if spoke := l.followed[containerID]; spoke == nil || !spoke.Load() {
			l.record(line)
		}
		if panicked == "" && subject.IsFatalPanic(line) {
			panicked, lines = line, lines[max(0, len(lines)-tailLines/4):]
		}
		if panicked == "" || len(lines) < tailLines {
			lines = append(lines, line)
		}
	})
	if err != nil {
		return "Its log cannot be read: " + err.Error(), ""
	}
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n"), panicked
}

func (l *logs) read(ctx context.Context, p pod, options corev1.PodLogOptions, emit func(string)) error {
	options.Container = p.main.Name
	stream, err := l.client.CoreV1().Pods(p.Namespace).GetLogs(p.Name, &options).Stream(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()
	proc.ReadLines(stream, emit)
	return nil
}

func (l *logs) record(line string) {
	l.lines.Add(1)
	l.recorder.Record(trace.Event{Type: trace.Output, Text: line})
}

func (l *logs) close() {
	l.cancel()
	l.copying.Wait()
}
