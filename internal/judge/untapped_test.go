package judge_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/trace"
)

var _ = Describe("The judge, with no tap", func() {
	var seen *judge.Observation

	BeforeEach(func() {
		seen = ran(moment(waiting, token), moment(ready, token))
		seen.Untapped, seen.Events = true, []trace.Event{
			{At: 2, Step: 1, Type: trace.Change, Verb: "created", Object: key(ready), Revision: 1},
			{At: 3, Step: 1, Type: trace.Change, Verb: "updated", Object: key(ready), Revision: 2},
			{At: 6, Step: 2, Type: trace.Change, Verb: "created", Object: key(token), Revision: 3},
		}
	})

	It("takes for the controller's writes the changes that no step made", func() {
		Expect(seen.Writes()).To(Equal(seen.Events[1:2]))
		Expect(seen.Wrote()).To(BeTrue())
		seen.Events = append(seen.Events[:1], seen.Events[2])
		Expect(seen.Wrote()).To(BeFalse())
	})

	It("blames the input that the wrong object names, and claims nothing of watches or requests", func() {
		seen.Inputs = append(seen.Inputs, trace.Input{At: 9, Step: 3, Object: key(child), Action: trace.Created})
		failure := verdict(seen, nil)
		Expect(failure.Class).To(Equal(result.LostTrigger))
		Expect(failure.Story).To(Equal("App a stays Ready=False/NoSecret. Secret token was created at step 2 and nothing else changed after it. " +
			"With no tap it cannot be seen whether the controller watches the kind Secret; run it as a process to find out. A restart fixes that."))
	})

	It("gives the cause that it gives with one, so that the finding keeps its ID", func() {
		Expect(verdict(seen, nil).ID()).To(Equal(verdict(ran(seen.End, seen.Settled), nil).ID()))
	})

	It("does not claim to have held back the events of a hot loop", func() {
		seen.Loop = &judge.Loop{Objects: []object.Key{key(ready)}, PerSecond: 40}
		Expect(verdict(seen, nil).Story).To(And(ContainSubstring("too fast for a timer"), Not(ContainSubstring("held back"))))
	})
})

var _ = It("tells of a crash's output last, whatever words that holds", func() {
	seen := ended(ready)
	seen.Crashes = []judge.Crash{{Step: 2, State: "exit status 1", Output: "Its last output: none", Lasting: true}}
	Expect(verdict(seen, nil).Tell("Seen in 1 run.", "")).To(HaveSuffix("at step 2. Seen in 1 run. Its last output:\nIts last output: none"))
})
