package judge_test

import (
	"fmt"
	"math/rand/v2"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

const ownedBySet = `ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, controller: true}]`

func statefulSet(image, size string) string {
	return `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {template: {spec: {containers: [{name: c, image: ` + image + `}]}}, ` +
		`volumeClaimTemplates: [{metadata: {name: data}, spec: {resources: {requests: {storage: ` + size + `}}}}]}}`
}

func member(ordinal int, ip, image, labels string) string {
	return fmt.Sprintf(`{kind: Pod, metadata: {name: db-%d, uid: "pod-%[2]s", %[5]s, labels: {apps.kubernetes.io/pod-index: "%[1]d", %[4]s}}, `+
		`spec: {hostname: db-%[1]d, containers: [{name: c, image: %[3]s}]}, status: {podIP: %[2]s}}`, ordinal, ip, image, labels, ownedBySet)
}

func claim(name, size string) string {
	return `{kind: PersistentVolumeClaim, metadata: {name: ` + name + `}, spec: {resources: {requests: {storage: ` + size + `}}}}`
}

func withPods(gone []string, texts ...string) state.State {
	parse := func(texts []string) (objects []*unstructured.Unstructured) {
		for _, text := range texts {
			objects = append(objects, testobj.Parse(text))
		}
		return objects
	}
	return state.Of(parse(texts), state.Origin{RealWorkloads: true, Deleted: parse(gone)})
}

var _ = Describe("With real workloads,", func() {
	// cluster has a leader, and records of it by name, by IP, by revision and as the key of a map.
	cluster := func(random *rand.Rand, size, leader int) []string {
		base, hash := random.IntN(200), fmt.Sprintf("%dbcd", random.Uint32())
		ip := func(ordinal int) string { return fmt.Sprintf("198.18.%d.%d", base, ordinal+1) }
		all := []string{`{apiVersion: apps/v1, kind: ControllerRevision, metadata: {name: db-` + hash + `, uid: r` + hash + `, ` + ownedBySet + `}}`}
		roles := ""
		for i := range size {
			role := map[bool]string{true: "leader", false: "follower"}[i == leader]
			all, roles = append(all, member(i, ip(i), "a", fmt.Sprintf("role: %s, follows: %s, controller-revision-hash: db-%s", role, ip(leader), hash))), roles+fmt.Sprintf("db-%d: %s, ", i, role)
		}
		return append(all, config(fmt.Sprintf(`%sleader: db-%d, url: "tcp://%s:7000", revision: %s`, roles, leader, ip(leader), hash)))
	}

	It("any Pod of a workload may lead, whatever the IPs and revisions", func() {
		random := rand.New(rand.NewPCG(1, 2))
		for range 50 {
			size := 1 + random.IntN(12)
			a, b := cluster(random, size, random.IntN(size)), cluster(random, size, random.IntN(size))
			Expect(state.Noise{}.Diff(withPods(nil, a...), withPods(nil, b...))).To(BeEmpty())
		}
	})

	It("a Pod without its label is one difference, whichever Pod that is", func() {
		pods := func(labels ...string) (all []string) {
			for i, label := range labels {
				all = append(all, member(i, fmt.Sprint("198.18.0.", i+1), "a", label))
			}
			return all
		}
		want := withPods(nil, pods("role: leader", "role: follower", "role: follower")...)
		Expect(state.Noise{}.Diff(want, withPods(nil, pods("", "role: follower", "role: leader")...))).To(ConsistOf(
			And(HaveField("Object.Name", "db-0"), HaveField("Field", "metadata.labels.role"), HaveField("Want", "follower"))))
		Expect(state.Noise{}.Diff(want, withPods(nil, pods("role: leader", "role: leader", "role: follower")...))).To(HaveLen(1))
	})

	It("the IP of a Pod that is gone is no noise", func() {
		old, current := member(0, "198.18.0.1", "a", ""), member(0, "198.18.0.2", "a", "")
		Expect(state.Noise{}.Diff(withPods(nil, old, config("at: 198.18.0.1")), withPods([]string{old}, current, config("at: 198.18.0.1")))).To(ConsistOf(
			HaveField("Got", "<former IP of Pod db-*>")))
	})

	DescribeTable("a fault that changes how often Pods restart is reported", func(faulted, unfaulted []judge.PodLife, title string) {
		seen, baseline := after(trace.Changed, ready, ready), after(trace.Changed, ready, ready)
		seen.Pods, baseline.Pods = faulted, unfaulted
		for _, pods := range [][]judge.PodLife{faulted, unfaulted} {
			for i := range pods {
				pods[i].Last, pods[i].WasReady = testobj.Parse(member(0, "198.18.0.1", "a", "")), true
			}
		}
		seen.Inputs[2].Step = 4
		spec := scenario.Spec{Steps: []scenario.Step{{}, {}, {Restart: &scenario.Stop{}}, {}}}
		if v := judge.Judge(spec, seen, judge.Goal{Baseline: baseline}); title == "" {
			Expect(v.Failures).To(BeEmpty())
		} else {
			Expect(titles(v)).To(ConsistOf(title))
		}
	},
		Entry("more often", []judge.PodLife{{Gone: true}, {CreatedAt: time.Second}}, []judge.PodLife{{}}, "violation Restart: Pods restart more often"),
		Entry("less often", []judge.PodLife{{}}, []judge.PodLife{{Gone: true}, {CreatedAt: time.Second}}, "violation Restart: Pods restart less often"),
		Entry("but not the Pod that it has hit", []judge.PodLife{{Gone: true, Struck: true}, {CreatedAt: time.Second}}, []judge.PodLife{{}}, ""),
		Entry("nor one that it has replaced ahead of a rollout",
			[]judge.PodLife{{Gone: true, Struck: true}, {CreatedAt: time.Second}}, []judge.PodLife{{Gone: true}, {CreatedAt: time.Second}}, ""),
	)
})
