package tap_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/reconverge/reconverge/internal/model/trace"
)

var _ = Describe("a fault on requests", func() {
	for _, w := range wires {
		Context(fmt.Sprint("over ", w), func() {
			var (
				r    *rig
				maps typedcorev1.ConfigMapInterface
			)
			create := func(name string) error { return errOf(maps.Create(ctx, configMap(name), metav1.CreateOptions{})) }
			exists := func(name string) bool { return errOf(r.direct.Get(ctx, name, metav1.GetOptions{})) == nil }
			BeforeEach(func() {
				r = newRig()
				maps = r.maps(w)
			})

			It("is not needed to stall writes, which wait until they are released", func() {
				stop, release := r.StallWrites()
				defer release()
				stalled, begun := make(chan error, 1), r.Status().Requests
				go func() { stalled <- create("first") }()
				Eventually(func() int { return r.Status().Requests }).Should(BeNumerically(">", begun))
				Consistently(stalled).ShouldNot(Receive())
				Expect(stop()).To(Equal(1))
				Expect(create("second")).To(Succeed())
				Expect(exists("first")).To(BeFalse())
				release()
				Eventually(stalled).Should(Receive(Succeed()))
			})

			It("answers with a Status that client-go understands and does not retry", func() {
				for code, is := range map[int]func(error) bool{
					403: apierrors.IsForbidden, 409: apierrors.IsAlreadyExists, 429: apierrors.IsTooManyRequests,
					500: apierrors.IsInternalError, 503: apierrors.IsServiceUnavailable,
				} {
					r.arm(fmt.Sprintf("type: error, status: %d, match: {verb: create, name: a}", code))
					Expect(create(fmt.Sprint("other-", code))).To(Succeed())
					Expect(create("a")).To(MatchError(is, fmt.Sprint(code)))
				}
				r.arm("type: error, status: 409")
				Expect(errOf(maps.Update(ctx, configMap("a"), metav1.UpdateOptions{}))).To(MatchError(apierrors.IsConflict, "conflict"))
				Expect(exists("a")).To(BeFalse())
				Expect(r.recorded(trace.Request)).To(ContainElements("create a 500 InternalError", "update a 409 Conflict"))
				Expect(r.Status().LastFailure).NotTo(BeZero())
			})

			It("cuts a write or a read so that the caller sees it", func() {
				Expect(create("warm")).To(Succeed())
				r.arm("type: cut, match: {times: 2}")
				Expect(errOf(maps.Get(ctx, "warm", metav1.GetOptions{}))).To(HaveOccurred())
				Expect(create("a")).NotTo(Succeed())
				Expect(create("a")).To(Succeed())
				Expect(r.recorded(trace.Request)).To(Equal([]string{"create warm 201", "get warm 0", "create a 0", "create a 201"}))
			})

			It("loses the reply to a write that was applied", func() {
				r.arm("type: lostReply")
				Expect(create("a")).NotTo(Succeed())
				Expect(r.callbacks()).To(ConsistOf("wrote a " + must(r.direct.Get(ctx, "a", metav1.GetOptions{})).ResourceVersion))
			})

			It("kills before a write", func() {
				r.arm("type: killBefore")
				Expect(create("a")).NotTo(Succeed())
				Expect(exists("a")).To(BeFalse())
				Expect(r.callbacks()).To(ConsistOf("kill one"))
			})

			It("kills after the first write that succeeds", func() {
				r.add("taken")
				r.arm("type: killAfter")
				Expect(create("taken")).To(MatchError(apierrors.IsAlreadyExists, "exists"))
				Expect(r.faults.Unfired()).To(HaveLen(1))
				Expect(create("a")).NotTo(Succeed())
				Expect(exists("a")).To(BeTrue())
				Expect(r.callbacks()).To(HaveExactElements(HavePrefix("wrote a "), Equal("kill one")))
			})

			It("delays", func() {
				r.arm("type: delay, delay: 100ms")
				start := time.Now()
				Expect(create("a")).To(Succeed())
				Expect(time.Since(start)).To(BeNumerically(">=", 100*time.Millisecond))
			})
		})
	}

	It("is busy with a delayed request until the tap closes", func() {
		r := newRig()
		r.arm("type: delay, delay: 10m")
		maps, done := r.maps(usual), make(chan error, 1)
		go func() { done <- errOf(maps.Create(ctx, configMap("a"), metav1.CreateOptions{})) }()
		Eventually(r.faults.Fired).Should(HaveLen(1))
		Expect(r.busy()).To(BeTrue())
		r.Close()
		Eventually(done).Should(Receive(HaveOccurred()))
	})
})
