package matrix_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"
	. "github.com/onsi/gomega"
)

// job is the body of a spec. Jobs run ahead of their specs, so that their deadlines overlap on shared servers.
type job struct {
	text    string
	body    func(*trial)
	done    chan struct{}
	failure error
	took    time.Duration
}

var (
	jobs = map[string]*job{}
	// selected has texts, because the preview builds a tree of its own, with other jobs.
	selected []string
)

// itAhead is It for a body that runs beside others. The text must be unique, and the body must assert through its trial.
func itAhead(text string, body func(*trial), labels ...string) {
	j := &job{text: text, body: body, done: make(chan struct{})}
	jobs[text] = j
	It(text, Offset(1), Label(labels...), func(ctx SpecContext) {
		select {
		case <-j.done:
		case <-ctx.Done():
			Fail("interrupted")
		}
		AddReportEntry("Took", j.took.Round(time.Second))
		if j.failure != nil {
			Fail(j.failure.Error())
		}
	})
}

// inCI is the label of a soak's spec that the conformance suite has too, if its name is one of the chosen. CI has no time for them all.
func inCI(name string, chosen ...string) []string {
	if slices.Contains(chosen, name) {
		return []string{"conformance"}
	}
	return nil
}

// selectAhead keeps the specs that the filters leave, in their order.
func selectAhead(preview Report) {
	for _, spec := range preview.SpecReports {
		if jobs[spec.LeafNodeText] != nil && spec.State == types.SpecStatePassed {
			selected = append(selected, spec.LeafNodeText)
		}
	}
}

func startAhead() {
	queue := make(chan *job, len(selected))
	for _, text := range selected {
		queue <- jobs[text]
	}
	close(queue)
	ctx, cancel := context.WithCancel(context.Background())
	var workers sync.WaitGroup
	DeferCleanup(func() { cancel(); workers.Wait() })
	for range parallel {
		workers.Go(func() {
			for j := range queue {
				if ctx.Err() == nil {
					began := time.Now()
					j.failure = j.do(ctx)
					j.took = time.Since(began)
					close(j.done)
				}
			}
		})
	}
}

var notInFileNames = regexp.MustCompile(`[^a-z0-9]+`)

// do keeps the reports only of a job that fails.
func (j *job) do(ctx context.Context) (failure error) {
	name := notInFileNames.ReplaceAllString(strings.ToLower(j.text), "-")
	t := &trial{ctx: ctx, out: filepath.Join("out", "matrix", name[:min(len(name), 100)])}
	t.Gomega = NewGomega(func(message string, _ ...int) { panic(errors.New(message)) })
	defer func() {
		if cause := recover(); cause != nil {
			failure = fmt.Errorf("%v\n%s", cause, &t.log)
		}
	}()
	t.Expect(os.RemoveAll(t.out)).To(Succeed())
	t.Expect(os.MkdirAll(t.out, 0o750)).To(Succeed())
	j.body(t)
	return os.RemoveAll(t.out)
}
