package run

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/object"
)

// podLives follows each Pod up to the end of a run. It leaves out those that the set-up has replaced, which a live run does not see.
func podLives(records []record, seen *judge.Observation) (lives []judge.PodLife) {
	position, goneAtSetUp := map[types.UID]int{}, map[types.UID]bool{}
	for _, obj := range seen.SetUp.State.Origin.Deleted {
		goneAtSetUp[obj.GetUID()] = true
	}
	for _, rec := range records {
		if rec.at > seen.End.At || !rec.Key().IsCore("Pod") || goneAtSetUp[rec.Latest().GetUID()] {
			continue
		}
		pod := rec.Latest()
		at, known := position[pod.GetUID()]
		if !known {
			at, lives = len(lives), append(lives, judge.PodLife{CreatedAt: rec.at})
			position[pod.GetUID()] = at
		}
		life := &lives[at]
		life.Last, life.Gone = pod, rec.New == nil || object.IsTerminating(pod)
		life.WasReady = life.WasReady || object.IsReadyPod(pod)
		life.Struck = slices.Contains(seen.StruckPods, pod.GetUID())
		life.Obstacle = obstacleOf(pod)
	}
	return lives
}

// obstacleOf returns why a Pod has not started, in the words of its status.
func obstacleOf(pod *unstructured.Unstructured) string {
	if object.Field[string](pod.Object, "status", "phase") != "Pending" {
		return ""
	}
	for _, c := range slices.Concat(object.Items(pod.Object, "status", "initContainerStatuses"), object.Items(pod.Object, "status", "containerStatuses")) {
		if waiting := object.Field[map[string]any](c, "state", "waiting"); waiting != nil {
			return cmp.Or(object.Field[string](waiting, "message"), object.Field[string](waiting, "reason"))
		}
	}
	scheduled := object.Find(object.Items(pod.Object, "status", "conditions"), "type", "PodScheduled")
	return cmp.Or(object.Field[string](scheduled, "message"), "it is not scheduled")
}
