package deployed

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

var _ = Describe("Pods", func() {
	evicted := func(p *pod) { p.Status.Phase = corev1.PodFailed }
	waitingFor := func(reason string) func(*pod) {
		return func(p *pod) {
			p.main.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}
			p.Status.ContainerStatuses = []corev1.ContainerStatus{p.main}
		}
	}

	DescribeTable("are ready", func(wanted int, pods ...pod) {
		Expect(obstacleAmong(pods, wanted, nil)).To(BeZero())
	},
		Entry("in the wanted number", 2, runningPod("a"), runningPod("b")),
		Entry("beside one that was evicted", 1, runningPod("a", evicted), runningPod("b")),
		Entry("when none is wanted and none is left", 0),
	)

	DescribeTable("are not", func(words string, lasting bool, pods ...pod) {
		got := obstacleAmong(pods, 1, map[string]bool{"doomed": true})
		Expect(got.what).To(ContainSubstring(words))
		Expect(got.lasting).To(Equal(lasting))
	},
		Entry("before there is one", "no pod", false),
		Entry("while the status still shows a container that was killed", "0 of them new", false, runningPod("doomed")),
		Entry("while an old one runs beside the new", "2 pods", false, runningPod("doomed"), runningPod("b")),
		Entry("while an old one terminates", "terminating", false, runningPod("a"), runningPod("b", deletedWithGrace(30))),
		Entry("while the kubelet backs off", "CrashLoopBackOff", false, runningPod("a", waitingFor("CrashLoopBackOff"))),
		Entry("and will not be, with no image", "ImagePullBackOff", true, runningPod("a", waitingFor("ImagePullBackOff"))),
	)
})
