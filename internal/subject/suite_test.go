package subject_test

import (
	"context"
	"errors"
	"os"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/internal/tap"
	"github.com/reconverge/reconverge/internal/tap/inject"
	"github.com/reconverge/reconverge/internal/testkit/testenv"
)

// asProgram makes the test binary act as one of the programs.
const asProgram = "RECONVERGE_TEST_AS_SUBJECT"

func TestMain(m *testing.M) {
	if name := os.Getenv(asProgram); name != "" {
		programs[name]()
		return
	}
	os.Exit(m.Run())
}

func TestSubject(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	RunSpecs(t, "subject")
}

var (
	ctx = context.Background()
	c   *cluster.Cluster
)

var _ = BeforeSuite(func() {
	DeferCleanup(proc.Cleanup)
	provider := testenv.Provider()
	DeferCleanup(provider.Close)
	config, _, err := provider.Start(ctx)
	Expect(err).NotTo(HaveOccurred())
	c = must(cluster.Connect(ctx, config))
	DeferCleanup(c.Close)
})

// rig is a started controller behind a tap.
type rig struct {
	subject.Subject
	tap      *tap.Tap
	recorder *trace.Recorder
}

func start(command subject.Command) rig {
	GinkgoHelper()
	r := rig{recorder: trace.NewRecorder(func() time.Duration { return 0 })}
	faults := inject.New(r.recorder)
	r.tap = must(tap.New(tap.Options{Upstream: c.Config(), Recorder: r.recorder, Faults: faults, KindOf: c.Kinds.KindOf, Wrote: c.Mirror.Wrote}))
	DeferCleanup(r.tap.Close)
	DeferCleanup(c.Mirror.Subscribe(r.tap.Changed))
	r.Subject = must(command.New(subject.Setting{Cluster: c, Tap: r.tap, Faults: faults, Recorder: r.recorder, Actors: []subject.Actor{c.GC.Collect}}))
	DeferCleanup(r.Close)
	Expect(r.Start(ctx)).To(Succeed())
	return r
}

func program(name string, args ...string) subject.Command {
	Expect(programs).To(HaveKey(name))
	return subject.Command{Args: append([]string{must(os.Executable())}, args...), Env: []string{asProgram + "=" + name}}
}

func script(text string, args ...string) subject.Command {
	return subject.Command{Args: append([]string{"sh", "-c", text, "sh"}, args...)}
}

func (r rig) output() (lines []string) {
	for _, event := range r.recorder.Events() {
		if event.Type == trace.Output {
			lines = append(lines, event.Text)
		}
	}
	return lines
}

func (r rig) awaitReady() rig {
	GinkgoHelper()
	Eventually(r.output).Should(ContainElement(ready))
	return r
}

// exit waits for the controller to end by itself.
func (r rig) exit() *subject.Exit {
	GinkgoHelper()
	return asExit(r.Sleep(ctx, time.Minute, func() bool { return false }))
}

func asExit(err error) *subject.Exit {
	GinkgoHelper()
	exit, ok := errors.AsType[*subject.Exit](err)
	Expect(ok).To(BeTrue(), "%v is no exit", err)
	return exit
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}
