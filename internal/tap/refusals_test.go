package tap_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconverge/reconverge/internal/model/trace"
)

var _ = Describe("a recorded request", func() {
	var r *rig
	BeforeEach(func() { r = newRig() })
	last := func() trace.Event {
		var request trace.Event
		for _, event := range r.recorder.Events() {
			if event.Type == trace.Request {
				request = event
			}
		}
		return request
	}

	for _, w := range wires {
		It(fmt.Sprint("has the server's message if it was refused, over ", w), func() {
			err := errOf(r.maps(w).Create(ctx, configMap("No_Good"), metav1.CreateOptions{}))
			Expect(last()).To(And(HaveField("Code", 422), HaveField("Message", err.Error()), HaveField("Injected", false)))
			must(r.maps(w).Create(ctx, configMap("a"), metav1.CreateOptions{DryRun: []string{"All"}}))
			Expect(last()).To(And(HaveField("Message", ""), HaveField("DryRun", true)))
		})
	}

	It("has no part of a message that is too long", func() {
		bad := configMap("a")
		bad.Data = map[string]string{}
		for i := range 200 {
			bad.Data[fmt.Sprint("no good ", i)] = ""
		}
		Expect(errOf(r.maps(usual).Create(ctx, bad, metav1.CreateOptions{}))).To(HaveOccurred())
		Expect(last()).To(And(HaveField("Code", 422), HaveField("Message", "")))
	})

	DescribeTable("says whether a fault decided its answer", func(fault string, injected bool) {
		r.arm(fault)
		_, _ = r.maps(usual).Create(ctx, configMap("a"), metav1.CreateOptions{})
		Expect(r.faults.Unfired()).To(BeEmpty())
		Expect(last()).To(And(HaveField("Verb", "create"), HaveField("Injected", injected)))
	},
		Entry(nil, "type: error, status: 403", true), Entry(nil, "type: cut", true), Entry(nil, "type: lostReply", true),
		Entry(nil, "type: killBefore", true), Entry(nil, "type: killAfter", true), Entry(nil, "type: outage", true),
		Entry(nil, "type: delay, delay: 1ms", false),
	)
})
