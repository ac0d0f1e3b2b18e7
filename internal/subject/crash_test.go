package subject_test

import (
	"math/rand/v2"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/subject"
)

var _ = Describe("a Go panic", func() {
	It("is told from one with the same message by its site in the program's own code", func() {
		here, there := start(program("panics", "here")).exit(), start(program("panics", "there")).exit()
		Expect([]*subject.Exit{here, there}).To(HaveEach(And(HaveField("Panic", panicMessage), HaveField("Stopping", false))))
		Expect(here.Site).To(HaveSuffix("subject_test.panicHere"))
		Expect(there.Site).To(HaveSuffix("subject_test.panicThere"))
	})

	It("is the error of Stop if SIGTERM caused it", func() {
		exit := asExit(start(program("panics on SIGTERM")).awaitReady().Stop(ctx, false))
		Expect(exit).To(And(HaveField("Panic", panicMessage), HaveField("Site", HaveSuffix("panicHere")), HaveField("Stopping", true)))
	})

	It("on SIGTERM is seen behind a wrapper script", func() {
		command := program("panics on SIGTERM")
		command.Args = script(`"$1"; true`, command.Args[0]).Args
		Expect(asExit(start(command).awaitReady().Stop(ctx, false)).Panic).To(Equal(panicMessage))
	})

	DescribeTable("is not seen in an orderly stop", func(command func() subject.Command, kill bool) {
		Expect(start(command()).awaitReady().Stop(ctx, kill)).To(Succeed())
	},
		Entry("by a kill", func() subject.Command { return program("panics on SIGTERM") }, true),
		Entry("after a line that looks like one", func() subject.Command { return program("logs a panic and lives") }, false),
		Entry("of a program with no handler", func() subject.Command { return script("echo ready; exec sleep 600") }, false),
		Entry("with a failing status", func() subject.Command { return script("trap 'exit 1' TERM; echo ready; while :; do sleep 1; done") }, false),
	)

	for name := range loggers {
		It("is found once for each site where it was recovered and logged by "+name, func() {
			r := start(program("recovers", name))
			Expect(r.exit().Panic).To(BeEmpty())
			Expect(subject.RecoveredPanics(r.recorder.Events())).To(HaveExactElements(
				And(HaveField("Message", panicMessage), HaveField("Site", HaveSuffix("panicHere"))),
				And(HaveField("Message", panicMessage), HaveField("Site", HaveSuffix("panicThere"))),
			))
		})
	}
})

// The files are what each runtime printed.
var _ = Describe("in another language", func() {
	replay := func(file, status string) *subject.Exit {
		return start(script(`echo starting; cat "$1"; exit "$2"`, "testdata/"+file, status)).exit()
	}

	DescribeTable("what ends a program is a panic", func(file, status, message, site string) {
		Expect(replay(file, status)).To(And(HaveField("Panic", message), HaveField("Site", site)))
		Expect(replay(file, "0").Panic).To(BeEmpty())
	},
		Entry(nil, "rust.txt", "101", "called `Option::unwrap()` on a `None` value", "a.rs"),
		Entry(nil, "rust-backtrace.txt", "101", "called `Option::unwrap()` on a `None` value", "a::reconcile"),
		Entry(nil, "java.txt", "1", "java.lang.IllegalStateException: gave up", "A.reconcile"),
		Entry(nil, "python.txt", "1", "json.decoder.JSONDecodeError: Expecting value: line 1 column 1 (char 0)", "a.py:reconcile"),
		Entry(nil, "node.txt", "1", "TypeError: Cannot read properties of undefined (reading 'size')", "a.js:reconcile"),
	)

	DescribeTable("what it logged before an orderly exit is not", func(file string) {
		Expect(replay(file, "1").Panic).To(BeEmpty())
	}, Entry(nil, "rust.txt"), Entry(nil, "java-handled.txt"), Entry(nil, "python-handled.txt"), Entry(nil, "node-handled.txt"))
})

var _ = It("reads any jumble of stacks, and finds only what is in it", func() {
	lines := []string{"Observed a panic", "goroutine 1 [running]:", "main.f(0x1)", "\t/app/main.go:1 +0x1", "panic({0x1})", "thread 'a' panicked at a.rs:1:1:", "JoinError::Panic"}
	for _, file := range must(os.ReadDir("testdata")) {
		lines = append(lines, strings.Split(string(must(os.ReadFile("testdata/"+file.Name()))), "\n")[:3]...)
	}
	lines = append(lines, "Node.js v20.1.0", "  ^", "")
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		var jumble []string
		var events []trace.Event
		for range random.IntN(10) {
			line := lines[random.IntN(len(lines))]
			jumble, events = append(jumble, line), append(events, trace.Event{Type: trace.Output, Text: line})
		}
		text := strings.Join(jumble, "\n")
		Expect(text).To(ContainSubstring(subject.PanicSite(text)))
		Expect(text + "an uncaught exception").To(ContainSubstring(subject.Uncaught(jumble, []int{-1, 1, 101}[random.IntN(3)])))
		Expect(len(subject.RecoveredPanics(events))).To(BeNumerically("<=", strings.Count(text, "Observed a panic")))
	}
})
