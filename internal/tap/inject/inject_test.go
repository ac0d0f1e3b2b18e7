package inject_test

import (
	"math/rand/v2"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/tap/inject"
)

func TestInject(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "inject")
}

var _ = Describe("Set", func() {
	var (
		recorder *trace.Recorder
		set      *inject.Set

		widget = object.Key{Group: "example.com", Kind: "Widget", Namespace: "a", Name: "b"}
		lease  = object.Key{Group: "coordination.k8s.io", Kind: "Lease"}
		status = inject.Call{Verb: "update", Object: widget, Subresource: "status"}
		get    = inject.Call{Verb: "get", Object: widget}
		stream = inject.Call{Verb: "watch", Object: widget, StreamsList: true}
		cached = inject.Call{Verb: "list", Object: widget, Origin: chaos.FromHandler}
		post   = inject.Call{External: "idp", Method: "POST", Path: "/users/7"}
	)
	strikes := func(call inject.Call) bool { _, hit := set.Strike(call); return hit }
	BeforeEach(func() {
		recorder = trace.NewRecorder(func() time.Duration { return 0 })
		set = inject.New(recorder)
	})

	DescribeTable("matches", func(text string, call inject.Call, hit bool) {
		var fault chaos.Fault
		Expect(yaml.UnmarshalStrict([]byte("{"+text+"}"), &fault)).To(Succeed())
		set.Arm(fault)
		Expect(strikes(call)).To(Equal(hit))
	},
		Entry("a subresource by default", "type: error, match: {verb: write, kind: Widget.example.com, name: 'b*'}", status, true),
		Entry("no subresource given none", "type: error, match: {subresource: none}", status, false),
		Entry("no other namespace", "type: error, match: {namespace: c}", status, false),
		Entry("a generated name", "type: error, match: {name: 'job-*'}", inject.Call{Verb: "create", Object: object.Key{Kind: "Pod"}, GenerateName: "job-"}, true),
		Entry("no Lease by default", "type: error", inject.Call{Verb: "update", Object: lease}, false),
		Entry("a Lease by kind", "type: error, match: {kind: Lease}", inject.Call{Verb: "update", Object: lease}, true),
		Entry("no discovery by default", "type: error", inject.Call{Verb: "get", Object: object.Key{Kind: chaos.Discovery}}, false),
		Entry("no read for a kill", "type: killAfter", get, false),
		Entry("a streaming list as a list", "type: error, match: {verb: list}", stream, true),
		Entry("no streaming list as a lookup", "type: lookup", stream, false),
		Entry("no informer's list as a lookup", "type: lookup", inject.Call{Verb: "list", Object: widget, FillsCache: true}, false),
		Entry("a cached lookup", "type: lookup, match: {from: handler}", cached, true),
		Entry("no lookup from elsewhere", "type: lookup, match: {from: reconcile}", cached, false),
		Entry("no lookup on the wire given an origin", "type: lookup, match: {from: handler}", get, false),
		Entry("no cached lookup for an error", "type: error", cached, false),
		Entry("an external call", "type: killAfter, match: {external: idp, path: '/users/*'}", post, true),
		Entry("no external call by default", "type: error", post, false),
		Entry("nothing for a lasting fault", "type: holdWatch", stream, false),
	)

	It("fires on exactly the matches from nth, times in a row", func() {
		random := rand.New(rand.NewPCG(1, 2))
		for range 100 {
			nth, times := 1+random.IntN(5), 1+random.IntN(5)
			set.Arm(chaos.Fault{Type: chaos.Error, Match: chaos.Match{Verb: "update", Nth: nth, Times: times}})
			for i := 1; i <= 10; i++ {
				Expect(strikes(get)).To(BeFalse())
				Expect(set.Active()).To(Equal(i < nth+times))
				Expect(strikes(status)).To(Equal(i >= nth && i < nth+times))
			}
		}
	})

	It("says what fired and where, and heals by name", func() {
		never := chaos.Fault{Type: chaos.Cut, Name: "never", Optional: true, Match: chaos.Match{Verb: "get"}}
		set.Arm(never)
		set.Arm(chaos.Fault{Type: chaos.Error, Match: chaos.Match{Verb: "update", Always: true}})
		recorder.SetStep(2)
		set.Heal("never")
		Expect([]bool{strikes(get), strikes(status), strikes(status)}).To(Equal([]bool{false, true, true}))
		Expect(set.Fired()).To(Equal([]string{"500 on update Widget a/b/status at step 2"}))
		Expect(recorder.Events()).To(HaveExactElements(HaveField("Object", widget), HaveField("Type", trace.Fault)))
		Expect(set.Unfired()).To(ConsistOf(never))
		Expect(set.LastFired()).NotTo(BeZero())
		set.Heal("")
		Expect(set.Active()).To(BeFalse())
	})

	It("gives each of two faults on one call its turn", func() {
		set.Arm(chaos.Fault{Type: chaos.Error})
		set.Arm(chaos.Fault{Type: chaos.Cut})
		Expect([]bool{strikes(get), strikes(get), strikes(get)}).To(Equal([]bool{true, true, false}))
		Expect(set.Unfired()).To(BeEmpty())
	})
})
