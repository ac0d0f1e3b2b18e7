package state_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/judge/state"
)

var _ = Describe("Comparing what a full cluster runs", func() {
	pod := func(image, luck string) state.State {
		return cluster(fmt.Sprintf(`{kind: Pod, metadata: {name: p}, status: {hostIP: %[2]s, podIP: %[2]s}, spec: {nodeName: %[2]s,
			volumes: [{name: kube-api-access-%[2]s}], containers: [{name: c, image: %[1]s, volumeMounts: [{name: kube-api-access-%[2]s}]}]}}`, image, luck))
	}
	deployment := func(replicas, history int) state.State {
		return cluster(fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, spec: {replicas: %d}, status: {readyReplicas: %[2]d},
			metadata: {name: d, annotations: {deployment.kubernetes.io/revision: "%[2]d"}}}`, replicas, history))
	}

	It("sees what was asked for, and not what the cluster made of it", func() {
		Expect(places(state.Noise{}.Diff(pod("one", "a"), pod("two", "b")))).To(ConsistOf("p spec.containers[c].image"))
		Expect(places(state.Noise{}.Diff(deployment(1, 1), deployment(2, 3)))).To(ConsistOf("d spec.replicas"))
	})

	It("sees the status of a Pod that no kubelet runs", func() {
		Expect(places(state.Noise{}.Diff(cluster(`{kind: Pod, metadata: {name: p}, status: {phase: Pending}}`),
			cluster(`{kind: Pod, metadata: {name: p}, status: {phase: Running}}`)))).To(ConsistOf("p status.phase"))
	})
})
