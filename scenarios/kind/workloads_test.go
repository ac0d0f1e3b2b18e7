package kind_test

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/run"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/internal/testkit/kindsuite"
	"github.com/reconverge/reconverge/internal/testkit/testenv"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

var (
	// These fields of a status have to be there on both, with values of their own.
	ownValue    = regexp.MustCompile(`(Time|At|IP|\.ip|ID|Revision)$`)
	tokenVolume = regexp.MustCompile(`kube-api-access-\w+`)
	// The simulated node gives none of these, or words them otherwise.
	notSimulated = regexp.MustCompile(`(waiting|\[(PodScheduled|Progressing)\])\.message$|^Pod default/gated.*message$|\]\.user\b`)
)

// statuses lists every field of the status of every object, under names that are the same on any cluster.
func statuses(objects []*unstructured.Unstructured) (lines []string) {
	for _, obj := range objects {
		name := state.Noise{}.Alias(obj)
		if owner, kept := object.WorkloadOf(obj); kept && name.Kind != "Pod" {
			name.Name = "of " + owner.Name
		}
		if name.IsCore("ServiceAccount") || name.Name == object.RootAuthority || name.Kind == "ClusterRole" {
			continue
		}
		lines = append(lines, name.String())
		status := &unstructured.Unstructured{Object: map[string]any{"status": obj.Object["status"]}}
		for _, edit := range state.Edits(object.Change{Old: &unstructured.Unstructured{}, New: status}) {
			if ownValue.MatchString(edit.Field) {
				edit.New = "set"
			}
			if place := name.String() + " " + edit.Field; !notSimulated.MatchString(place) {
				lines = append(lines, tokenVolume.ReplaceAllString(place+": "+edit.New, "kube-api-access"))
			}
		}
	}
	slices.Sort(lines)
	return lines
}

var _ = It("The simulated node brings workloads to the state that a real one does", Label("workloads", "short"), func(ctx SpecContext) {
	spec := testobj.Load("scenarios/kind/workloads.yaml").Spec
	endOn := func(ctx context.Context, pool *cluster.Pool) (state.State, []string) {
		GinkgoHelper()
		defer pool.Close()
		server, err := pool.AcquireFor(ctx, spec.Workloads)
		Expect(err).NotTo(HaveOccurred())
		defer pool.Release(server)
		seen, err := run.Run(ctx, server, spec, run.Options{Launcher: subject.Command{Args: []string{"bin/quirk", "plain"}}, Within: 2 * time.Minute})
		Expect(err).NotTo(HaveOccurred())
		Expect(seen.End.Misses).To(BeEmpty())
		Expect(seen.Fired).To(ContainElement(ContainSubstring("PodDisruptionBudget refused")))
		return seen.Settled.State, statuses(server.Mirror.Snapshot())
	}
	bare := testenv.Provider()
	defer bare.Close()
	simulated, simulatedStatuses := endOn(ctx, cluster.NewPool(bare, 1))
	truth, trueStatuses := endOn(ctx, kindsuite.NewPool(provider))

	only := func(these, those []string) []string {
		return slices.DeleteFunc(slices.Clone(these), func(line string) bool { return slices.Contains(those, line) })
	}
	Expect(map[string][]string{"simulated": only(simulatedStatuses, trueStatuses), "real": only(trueStatuses, simulatedStatuses)}).To(HaveEach(BeEmpty()))
	Expect(simulatedStatuses).To(HaveLen(len(trueStatuses)))

	differing := map[string]bool{}
	for _, d := range (state.Noise{}).Diff(truth, simulated) {
		differing[d.Object.Kind+" "+d.Field] = true
	}
	// A bare server has another range for Services. A DaemonSet's Pod names its node. Each cluster has its own keys.
	Expect(slices.Collect(maps.Keys(differing))).To(HaveEach(MatchRegexp(`^Pod spec.affinity|^Service spec.clusterIP|^Secret data`)))
})
