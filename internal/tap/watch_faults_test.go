package tap_test

import (
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/reconverge/reconverge/internal/model/trace"
)

var _ = Describe("an informer", func() {
	for _, mode := range []struct {
		wire
		streaming bool
	}{{wires[0], true}, {wires[1], false}, {wires[2], true}, {sockets, false}} {
		Context(fmt.Sprintf("over %v, streaming %t", mode.wire, mode.streaming), func() {
			var (
				r *rig
				i informer
			)
			BeforeEach(func() {
				r = newRig()
				// This waits for the server's cache, from which the informer lists.
				must(r.direct.List(ctx, metav1.ListOptions{ResourceVersion: r.add("first").ResourceVersion}))
				i = r.inform(mode.wire, mode.streaming)
				Eventually(i.names).Should(ConsistOf("first"))
			})

			It("has been sent each change once the tap is not busy", func() {
				Expect(r.Status().Watching).To(Equal([]schema.GroupKind{{Kind: "ConfigMap"}}))
				Expect(slices.Contains(r.recorded(trace.Request), "list 200")).To(Equal(!mode.streaming))
				for n := range 10 {
					r.add(fmt.Sprint("n", n))
					Eventually(r.busy).WithPolling(0).Should(BeFalse())
					Expect(r.recorded(trace.Watch)).To(ContainElement(fmt.Sprint("ADDED n", n)))
				}
				Eventually(i.names).Should(HaveLen(11))
				i.stop()
				Eventually(r.Status).Should(HaveField("Watching", BeEmpty()))
			})

			It("gets held events in order when healed, and a new one its list meanwhile", func() {
				r.arm("type: holdWatch, match: {kind: ConfigMap}")
				Expect(r.faults.Unfired()).To(HaveLen(1))
				r.add("a")
				Eventually(r.faults.Unfired).Should(BeEmpty())
				late := r.inform(mode.wire, mode.streaming)
				Expect(late.names()).To(ConsistOf("first", "a"))
				r.add("b")
				Expect(r.busy()).To(BeFalse())
				Consistently(func() []string { return r.recorded(trace.Watch) }).Should(BeEmpty())
				late.stop()
				r.faults.Heal("")
				Eventually(r.busy).WithPolling(0).Should(BeFalse())
				Expect(r.recorded(trace.Watch)).To(ContainElements("ADDED a", "ADDED b"))
				Eventually(i.names).Should(ConsistOf("first", "a", "b"))
			})

			It("lists again after a relist, and misses what happened in between", func() {
				r.arm("type: relist, match: {kind: ConfigMap}")
				before := r.add("brief").ResourceVersion
				Expect(r.direct.Delete(ctx, "brief", metav1.DeleteOptions{})).To(Succeed())
				r.add("a")
				r.faults.Heal("")
				Expect(r.busy()).To(BeTrue())
				Eventually(r.busy).Should(BeFalse())
				Eventually(i.names).Should(ConsistOf("first", "a"))
				Expect(r.recorded(trace.Watch)).To(BeEmpty())

				var event watch.Event
				resumed := must(r.maps(mode.wire).Watch(ctx, metav1.ListOptions{ResourceVersion: before}))
				Eventually(resumed.ResultChan()).Should(Receive(&event))
				Expect(apierrors.FromObject(event.Object)).To(MatchError(apierrors.IsResourceExpired, "410"))
			})

			It("resumes a closed watch with nothing lost, even from a hold", func() {
				r.arm("type: holdWatch")
				r.add("a")
				requests := len(r.recorded(trace.Request))
				r.arm("type: closeWatch")
				Eventually(r.busy).Should(BeFalse())
				r.faults.Heal("")
				Eventually(i.names).Should(ConsistOf("first", "a"))
				Expect(r.recorded(trace.Request)[requests:]).To(ConsistOf("watch 200"))
				Expect(r.recorded(trace.Watch)).To(ConsistOf("ADDED a"), "a new list would have brought it")
			})

			It("goes back in time when it starts from a stale view, and catches up", func() {
				r.arm("type: staleView, match: {kind: ConfigMap}")
				r.add("a")
				Expect(r.direct.Delete(ctx, "first", metav1.DeleteOptions{})).To(Succeed())
				Eventually(i.names).Should(ConsistOf("a"))
				i.stop()
				r.Forget("one")
				i = r.inform(mode.wire, mode.streaming)
				Consistently(i.names).Should(ConsistOf("first"))
				Expect(r.faults.Unfired()).To(BeEmpty())
				Expect(must(r.maps(mode.wire).List(ctx, metav1.ListOptions{})).Items).To(ConsistOf(HaveField("Name", "a")))
				r.faults.Heal("")
				Eventually(i.names).Should(ConsistOf("a"))
			})

			It("is waited for after an outage", func() {
				r.arm("type: outage")
				Expect(errOf(r.maps(mode.wire).Create(ctx, configMap("refused"), metav1.CreateOptions{}))).To(HaveOccurred())
				r.add("a")
				Eventually(r.Status).Should(And(HaveField("Busy", false), HaveField("Watching", BeEmpty())))
				Expect(i.names()).To(ConsistOf("first"))
				r.faults.Heal("")
				Eventually(r.busy).WithPolling(0).Should(BeFalse())
				Expect(r.Status().Watching).To(HaveLen(1))
				Eventually(i.names).Should(ConsistOf("first", "a"))
			})

			It("starts in spite of a lookup fault", func() {
				r.arm("type: lookup, match: {kind: ConfigMap}")
				r.inform(mode.wire, mode.streaming)
				Expect(r.faults.Fired()).To(BeEmpty())
				Expect(errOf(r.maps(mode.wire).List(ctx, metav1.ListOptions{}))).To(MatchError(apierrors.IsInternalError, "500"))
				Expect(errOf(r.maps(mode.wire).Get(ctx, "first", metav1.GetOptions{}))).To(MatchError(apierrors.IsInternalError, "500"))
			})
		})
	}
})
