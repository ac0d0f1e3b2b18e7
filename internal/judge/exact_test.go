package judge

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
)

var _ = Describe("the exact diagnosis", func() {
	token := object.Key{Kind: "Secret", Namespace: "a", Name: "token"}
	reads := func(at time.Duration, verb string, key object.Key, by string) trace.Event {
		return trace.Event{At: at, Type: trace.Request, Verb: verb, Object: key, By: by}
	}
	starts := func(at time.Duration, by string) trace.Event {
		return trace.Event{At: at, Type: trace.Lifecycle, Verb: trace.Reconcile, By: by}
	}
	secretsIn := func(namespace string) object.Key { return object.Key{Kind: "Secret", Namespace: namespace} }

	DescribeTable("of a change at 10, in a run that ends at 20",
		func(want string, events ...trace.Event) {
			t := judged{Observation: &Observation{Events: events, End: Moment{At: 20}}}
			Expect(t.exactStory(trace.Input{At: 10, Object: token})).To(Equal(want))
		},
		Entry("is empty for a process", "", reads(1, "get", token, "")),
		Entry("is empty if nothing had read the object", "", reads(1, "list", secretsIn("b"), "R"), reads(11, "get", token, "R")),
		Entry("leaves out what follows the deadline", "It was last read by R, and its change enqueued nothing.",
			starts(1, "R"), reads(2, "get", token, "R"), starts(21, "R")),
		Entry("takes a list for a read", "It was last read by L, and its change enqueued nothing.", reads(1, "list", secretsIn(""), "L")),
		Entry("prefers a read by name", "It was last read by R, and its change enqueued nothing.",
			reads(1, "get", token, "R"), reads(2, "list", secretsIn("a"), "L")),
		Entry("tells when only other reconciles followed", "It was last read by R, and its change did not enqueue that again.",
			reads(1, "get", token, "R"), starts(11, "S")),
		Entry("does not claim that a reader which ran again was not woken", "Before that it was read by R, which has run since.",
			reads(1, "get", token, "R"), starts(11, "R")),
	)
})
