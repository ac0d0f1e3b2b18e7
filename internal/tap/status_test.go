package tap_test

import (
	"fmt"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconverge/reconverge/internal/model/trace"
)

var _ = Describe("Status", func() {
	var r *rig
	BeforeEach(func() { r = newRig() })
	isActivity := func(do func()) bool {
		before := r.Status().LastActivity
		do()
		return r.Status().LastActivity.After(before)
	}

	It("is busy with a change only if a watch selects its old or its new version", func() {
		current := r.add("a")
		watch := must(r.maps(usual).Watch(ctx, metav1.ListOptions{
			ResourceVersion: current.ResourceVersion, LabelSelector: "team=red", FieldSelector: "metadata.name!=other",
		}))
		defer watch.Stop()
		// No server will send these, so a due one stays due.
		future := func(namespace, name, team string) *corev1.ConfigMap {
			return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
				Namespace: namespace, Name: name, Labels: map[string]string{"team": team}, ResourceVersion: "999999999",
			}}
		}
		Eventually(r.busy).Should(BeFalse())
		r.Changed(changeOf(nil, future("elsewhere", "a", "red")))
		r.Changed(changeOf(nil, future(r.namespace, "other", "red")))
		r.Changed(changeOf(nil, future(r.namespace, "a", "blue")))
		Expect(r.busy()).To(BeFalse())
		r.Changed(changeOf(future(r.namespace, "a", "red"), future(r.namespace, "a", "blue")))
		Expect(r.busy()).To(BeTrue())

		thaw := r.Freeze()
		Expect(r.busy()).To(BeFalse())
		thaw()
		Expect(r.busy()).To(BeTrue())
		r.Forget("one")
		Expect(r.busy()).To(BeFalse())
	})

	It("lets the unmarked initial list of a plain watch through a freeze", func() {
		r.add("old")
		thaw := r.Freeze()
		watch := must(r.maps(usual).Watch(ctx, metav1.ListOptions{}))
		defer watch.Stop()
		Eventually(watch.ResultChan()).Should(Receive(HaveField("Object.Name", "old")))
		r.add("new") // Not earlier: the server may read its list after it has replied.
		Consistently(watch.ResultChan()).ShouldNot(Receive())
		thaw()
		Eventually(watch.ResultChan()).Should(Receive(HaveField("Object.Name", "new")))
		Expect(r.recorded(trace.Watch)).To(ConsistOf("ADDED new"))
		Expect(r.recorded(trace.Fault)).To(BeEmpty())
	})

	It("waits for a refused watch once the fault is over, and not for a client that is gone", func() {
		r.arm("type: error, match: {verb: watch, always: true}")
		Expect(errOf(r.maps(usual).Watch(ctx, metav1.ListOptions{}))).To(HaveOccurred())
		Expect(r.busy()).To(BeFalse())
		r.faults.Heal("")
		Expect(r.busy()).To(BeTrue())
		r.Forget("one")
		Expect(r.busy()).To(BeFalse())
	})

	It("takes polling for routine until its answer changes or a step happens", func() {
		maps := r.maps(usual)
		poll := func() { _, _ = maps.Get(ctx, "a", metav1.GetOptions{}) }
		for n := 1; n <= 5; n++ {
			Expect(isActivity(poll)).To(Equal(n <= 3))
		}
		r.ResetPollDetection()
		for n := 1; n <= 5; n++ {
			Expect(isActivity(poll)).To(Equal(n <= 3))
		}
		r.add("a")
		Expect(isActivity(poll)).To(BeTrue())
		Expect(r.recorded(trace.Request)).To(HaveLen(11))
	})

	It("takes a heartbeat and its events for routine, but not a write of other fields", func() {
		current := configMap("a")
		current.Data = map[string]string{"beat": ""}
		current = must(r.direct.Create(ctx, current, metav1.CreateOptions{}))
		r.inform(usual, true)
		maps, beats := r.maps(usual), 0
		write := func(field string) func() {
			return func() {
				next, delivered := current.DeepCopy(), r.Status().Delivered
				beats++
				next.Data[field] = strconv.Itoa(beats)
				next = must(maps.Update(ctx, next, metav1.UpdateOptions{}))
				r.Changed(changeOf(current, next))
				current = next
				Eventually(r.Status).Should(HaveField("Delivered", delivered+1))
			}
		}
		for n := 1; n <= 5; n++ {
			Expect(isActivity(write("beat"))).To(Equal(n <= 3), fmt.Sprint("beat ", n))
		}
		Expect(isActivity(write("news"))).To(BeTrue())
	})

	It("takes writes for routine that change the same fields in ever new ways", func() {
		current := configMap("a")
		current.Data, current.Finalizers = map[string]string{"x": "", "y": ""}, []string{"a.io/a", "a.io/b", "a.io/c"}
		current = must(r.direct.Create(ctx, current, metav1.CreateOptions{}))
		r.inform(usual, true)
		write := func(swapWith int, fields ...string) func() {
			return func() {
				next, delivered := current.DeepCopy(), r.Status().Delivered
				next.Finalizers[0], next.Finalizers[swapWith] = next.Finalizers[swapWith], next.Finalizers[0]
				for _, field := range fields {
					next.Data[field] += "+"
				}
				next = must(r.maps(usual).Update(ctx, next, metav1.UpdateOptions{}))
				r.Changed(changeOf(current, next))
				current = next
				Eventually(r.Status).Should(HaveField("Delivered", delivered+1))
			}
		}
		for range 3 {
			Expect(isActivity(write(1, "x", "y"))).To(BeTrue())
		}
		Expect(isActivity(write(2, "x", "y"))).To(BeFalse(), "another order")
		Expect(isActivity(write(0, "y"))).To(BeFalse(), "fewer fields")
		Expect(isActivity(write(1, "x", "z"))).To(BeTrue(), "a new field")
	})
})
