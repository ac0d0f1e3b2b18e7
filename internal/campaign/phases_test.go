package campaign_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/clock"
	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

// fake stands for a controller that makes one child at its last step, and for its clusters.
type fake struct {
	// isStuck, if set, says whether the child of a job comes only with a restart.
	isStuck func(campaign.Job) bool
	// crashes, if set, says whether the controller ends in the n-th job. Its child then has a random value too.
	crashes func(n int) bool
	// onlyPolls says that it does not watch its Secret.
	onlyPolls bool
	// most bounds the random time that a job takes.
	most time.Duration

	mu   sync.Mutex
	jobs []campaign.Job
}

func (*fake) Site() cluster.Site { return cluster.Site{Dials: struct{ cluster.DialProvider }{}} }
func (*fake) Close()             {}

func (f *fake) Execute(_ context.Context, job campaign.Job) (*judge.Observation, error) {
	time.Sleep(rand.N(f.most + 1))
	f.mu.Lock()
	defer f.mu.Unlock()
	f.jobs = append(f.jobs, job)
	seen := &judge.Observation{Waited: true, Virtual: true, Live: job.Live}
	var objects []*unstructured.Unstructured
	for i, step := range slices.Insert(slices.Clone(job.Spec.Steps), 0, scenario.Step{Apply: job.Spec.Given}) {
		for _, obj := range step.Apply {
			objects = append(objects, obj.Unstructured)
			seen.Inputs = append(seen.Inputs, trace.Input{At: time.Duration(i), Step: i, Object: obj.Key(), Action: trace.Created})
		}
	}
	child, last := testobj.Parse(`{apiVersion: v1, kind: Service, metadata: {name: child}}`), len(job.Spec.Steps)
	if f.crashes != nil {
		child.Object["spec"] = map[string]any{"token": fmt.Sprintf("%x", rand.Uint64())}
		if f.crashes(len(f.jobs)) {
			seen.Crashes = []judge.Crash{{Step: last, State: "exit status 2", Panic: "concurrent map writes", Lasting: true}}
		}
	}
	seen.Events = []trace.Event{
		{At: time.Second, Step: last, Type: trace.Request, Verb: "create", Object: object.KeyOf(child), Code: 201},
		{At: time.Second, Step: last, Type: trace.Change, Verb: "created", Object: object.KeyOf(child), Actor: trace.ByController},
	}
	seen.Settled = judge.Moment{At: 2 * time.Minute, State: state.Of(append(objects, child), state.Origin{})}
	if seen.End = (judge.Moment{At: time.Minute, State: seen.Settled.State}); f.isStuck != nil && f.isStuck(job) {
		seen.End.State, seen.Events[0].At, seen.Events[1].At = state.Of(objects, state.Origin{}), seen.Settled.At, seen.Settled.At
	}
	if !f.onlyPolls {
		seen.Events = slices.Insert(seen.Events, 0, trace.Event{Type: trace.Request, Verb: "watch", Object: object.Key{Kind: "Secret"}, Code: 200})
	}
	return seen, nil
}

func (f *fake) options() campaign.Options {
	return campaign.Options{Launcher: subject.Command{Args: []string{"unused"}}, Executor: f, Jobs: 1}
}

var _ = Describe("With a fake executor, a campaign", func() {
	BeforeEach(func() {
		if err := clock.Check(); err != nil {
			Skip("it needs the virtual clock: " + err.Error())
		}
	})
	other := `{apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: %s}}}`
	orders := fmt.Sprintf("\n steps: [{anyOrder: [{apply: %s}, "+other+", "+other+", "+other+"]}]", value, "a", "b", "c")
	endsWithSecret := func(job campaign.Job) bool {
		steps := job.Spec.Steps
		return steps[len(steps)-1].Apply[0].GetKind() == "Secret"
	}
	explore := func(ctx context.Context, o campaign.Options) (finished []string) {
		GinkgoHelper()
		exploration, err := plan.NewExploration(scenario.Spec{Workloads: scenario.WorkloadsReady}, testobj.Objects(value, source), nil, 1)
		Expect(err).NotTo(HaveOccurred())
		o.Progress = onFinished(func(run result.Run) { finished = append(finished, run.ID) })
		Expect(campaign.Explore(ctx, exploration, o)).Error().NotTo(HaveOccurred())
		return finished
	}

	It("reports a failure that it has reproduced, by a cold run", func(ctx context.Context) {
		f := &fake{isStuck: endsWithSecret}
		report := run(ctx, orders, f.options())
		Expect(report.Findings).To(ConsistOf(And(HaveField("Class", result.LostTrigger), HaveField("Recurred", 1), HaveField("Runs", HaveLen(6)))))
		Expect(f.jobs).To(ContainElement(And(Satisfy(endsWithSecret), HaveField("Live", false), HaveField("Horizon", 24*time.Hour))))
	})

	It("makes a note of a failure that six repeats do not show", func(ctx context.Context) {
		hasFailed := false
		once := func(job campaign.Job) (fails bool) {
			fails = !hasFailed && !job.Live && endsWithSecret(job)
			hasFailed = hasFailed || fails
			return fails
		}
		o := (&fake{isStuck: once}).options()
		o.Cold = true
		report := run(ctx, orders, o)
		Expect(report.Findings).To(BeEmpty())
		Expect(report.Notes).To(ConsistOf(And(HaveField("Rule", "race"), HaveField("Attempts", 6))))
	})

	DescribeTable("reports a crash that comes by chance, and no value that is random", func(ctx context.Context, crashes func(int) bool) {
		report := run(ctx, orders, (&fake{crashes: crashes}).options())
		Expect(report.Findings).To(ConsistOf(HaveField("Class", result.Crash)))
	},
		Entry("in the first run", func(n int) bool { return n == 1 }),
		Entry("in its repeat", func(n int) bool { return n == 2 }),
		Entry("in every repeat", func(n int) bool { return n >= 2 && n <= 5 }),
	)

	It("lets no live failure count, and soon ceases to screen where they are the rule", func(ctx context.Context) {
		f := &fake{isStuck: func(job campaign.Job) bool { return job.Live }}
		report := run(ctx, orders, f.options())
		expectPassed(report)
		Expect(report.Runs).To(HaveEach(HaveField("Live", false)))
		live := slices.DeleteFunc(f.jobs, func(job campaign.Job) bool { return !job.Live })
		Expect(len(live)).To(And(BeNumerically(">", 0), BeNumerically("<", 8)))
	})

	It("makes no live run of a controller that only polls, which might not see the given objects in time", func(ctx context.Context) {
		f := &fake{onlyPolls: true, isStuck: func(job campaign.Job) bool { return !job.Live && endsWithSecret(job) }}
		Expect(run(ctx, orders, f.options()).Findings).To(ConsistOf(HaveField("Runs", HaveLen(6))))
		Expect(f.jobs).To(HaveEach(HaveField("Live", false)))
	})

	It("explores in one order, however long each run takes", func(ctx context.Context) {
		quick := explore(ctx, (&fake{}).options())
		Expect(len(quick)).To(BeNumerically(">", 20))
		Expect(explore(ctx, (&fake{most: 5 * time.Millisecond}).options())).To(Equal(quick))
	})

	It("has shards that add up to the whole plan", func(ctx context.Context) {
		var all []string
		for index := range 3 {
			o := (&fake{most: time.Millisecond}).options()
			o.Jobs, o.Shard = 4, result.Shard{Index: index, Count: 3}
			all = append(all, explore(ctx, o)...)
		}
		Expect(all).To(ConsistOf(explore(ctx, (&fake{}).options())))
	})
})
