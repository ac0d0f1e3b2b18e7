package trace_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
)

var _ = Describe("Attributing changes", func() {
	input, child := object.Key{Kind: "Widget", Name: "a"}, object.Key{Kind: "Deployment", Name: "a"}
	inputs := []trace.Input{{At: 1, Step: 1, Object: input, Action: trace.Created}, {At: 5, Step: 1, Object: child, Action: trace.MarkedReady}}
	events := []trace.Event{
		{At: 2, Step: 1, Type: trace.Change, Verb: "created", Object: input, Revision: 10},
		{At: 3, Step: 1, Type: trace.Change, Verb: "created", Object: child, Revision: 11},
		{At: 4, Step: 1, Type: trace.Request, Verb: "create", Object: child, Revision: 11, Code: 201, Actor: trace.ByController},
		{At: 6, Step: 1, Type: trace.Change, Verb: "updated", Object: child, Revision: 12},
		{At: 7, Step: 2, Type: trace.Change, Verb: "deleted", Object: child, Revision: 13},
	}

	DescribeTable("names who made each", func(untapped bool, last trace.Actor) {
		var actors []trace.Actor
		for _, e := range trace.Attribute(events, inputs, untapped) {
			actors = append(actors, e.Actor)
		}
		Expect(actors).To(HaveExactElements(trace.BySteps, trace.ByController, trace.ByController, trace.ByWorkloads, last))
	},
		Entry("by the controller's requests", false, trace.ByCluster),
		Entry("by the inputs alone, with no tap", true, trace.ByController),
	)
})
