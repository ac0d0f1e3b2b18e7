package timeline_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/reports/internal/timeline"
)

func TestTimeline(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Timeline")
}

// run makes a trace of lines such as "step TEXT", "is NAME CONDITIONS" and "VERB NAME [CODE]".
func run(lines ...string) []trace.Event {
	var events []trace.Event
	step := 0
	for i, line := range lines {
		words := append(strings.Fields(line), "200")
		e := trace.Event{At: time.Duration(i), Revision: uint64(len(lines) + i), Object: object.Key{Kind: "Pod", Name: words[1]}}
		switch words[0] {
		case "step":
			step++
			fallthrough
		case "fault", "lifecycle":
			e.Type, e.Text, e.Object = trace.Type(words[0]), words[1], object.Key{}
		case "is":
			e.Type, e.Verb, e.Text = trace.Change, "updated", words[2]
		default:
			e.Type, e.Verb = trace.Request, words[0]
			_, _ = fmt.Sscan(words[2], &e.Code)
			if e.Verb == "list" || e.Verb == "watch" {
				e.Object = object.Key{Kind: words[1]}
			}
		}
		e.Step = step
		events = append(events, e)
	}
	return events
}

func describe(e *timeline.Entry) string {
	if e == nil {
		return ""
	}
	return strings.Join(strings.Fields(fmt.Sprintf("%s %s %s x%d", e.Action, e.Target, e.Outcome, e.Count)), " ")
}

func failingSide(t timeline.Timeline) (lines []string) {
	for _, row := range t.Rows {
		if row.Failing != nil {
			lines = append(lines, describe(row.Failing))
		}
	}
	return lines
}

func repeat(n int, lines ...string) []string { return slices.Repeat(lines, n) }

var _ = Describe("Build", func() {
	DescribeTable("finds where the runs part", func(failing, passing []trace.Event, want string) {
		parting := timeline.Build(failing, passing).Parting
		Expect(parting).NotTo(BeNil())
		Expect(describe(parting.Failing) + "|" + describe(parting.Passing)).To(Equal(want))
	},
		Entry("at another step", run("step a", "step b"), run("step b", "step a"), "1. a x1|1. b x1"),
		Entry("at an added step", run("step a", "step stop", "step b"), run("step a", "step b"), "2. stop x1|"),
		Entry("at a fault", run("step a", "create x", "fault kill"), run("step a", "create x"), "kill x1|"),
		Entry("at a missing write", run("step a", "get x"), run("step a", "get x", "create y"), "|create Pod y x1"),
		Entry("at a condition", run("is x Bad"), run("is x Good"), "Pod x Bad x1|Pod x Good x1"),
		Entry("at a loop", run(repeat(50, "update x")...), run("update x"), "update Pod x x50|update Pod x x1"),
	)

	DescribeTable("sees no difference", func(failing, passing []trace.Event) {
		Expect(timeline.Build(failing, passing).Parting).To(BeNil())
	},
		Entry("in reads", run("get x 404", "create x"), run("create x", "get y")),
		Entry("in the order within a step", run("update x", "is x Good"), run("is x Good", "update x")),
		Entry("in a retry after a conflict", run("update x 409", "update x", "update x"), run("update x")),
		Entry("in generated names", run("create web-x7k2p"), run("create web-9bq4z")),
		Entry("without a passing run", run("step a", "create x"), nil),
	)

	It("folds start-up and loops, but neither a flip nor across a restart", func() {
		events := run(slices.Concat(
			[]string{"list Secret", "list Job", "watch Secret", "watch Node", "is x A", "is x B", "is x A"},
			repeat(5, "get y", "update y"), []string{"lifecycle restarted", "update y"})...)
		Expect(failingSide(timeline.Build(events, nil))).To(Equal([]string{
			"Start x1", "watch Node, Secret x1", "list Job x1", "Pod x A x1", "Pod x B x1", "Pod x A x1",
			"get Pod y x5", "update Pod y x5", "restarted x1", "update Pod y x1",
		}))
	})

	It("folds a crash loop", func() {
		Expect(len(timeline.Build(run(repeat(500, "lifecycle started", "get x", "lifecycle exited")...), nil).Rows)).To(BeNumerically("<", 15))
	})

	It("keeps the first difference, and a lane for it, in a trace too large to show", func() {
		var lines []string
		for i := range 20_000 {
			lines = append(lines, fmt.Sprintf("create %d-a", i))
		}
		t := timeline.Build(run(slices.Insert(slices.Clone(lines), 10_000, "delete odd")...), run(lines...))
		Expect(len(t.Rows)).To(BeNumerically("<", 250))
		Expect(describe(t.Parting.Failing)).To(Equal("delete Pod odd x1"))
		Expect(t.Lanes).To(HaveLen(10))
		Expect(t.Lanes[t.Parting.Failing.Lane]).To(Equal("Pod odd"))
	})

	It("shows each run whole and in order, whatever is beside it", func() {
		random := rand.New(rand.NewPCG(3, 4))
		choices := []string{"step a", "step b", "fault f", "get x", "create x", "update y", "update y 409", "is y A", "is y B", "watch Pod"}
		some := func() []trace.Event {
			lines := make([]string, 1+random.IntN(40))
			for i := range lines {
				lines[i] = choices[random.IntN(len(choices))]
			}
			return run(lines...)
		}
		for range 300 {
			a, b := some(), some()
			Expect(failingSide(timeline.Build(a, b))).To(Equal(failingSide(timeline.Build(a, nil))))
			Expect(timeline.Build(a, a).Parting).To(BeNil())
			Expect(timeline.Build(a, b).Parting == nil).To(Equal(timeline.Build(b, a).Parting == nil))
		}
	})
})
