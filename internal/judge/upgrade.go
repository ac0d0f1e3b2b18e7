package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
)

var onUpgrade = Trigger{Text: "Upgrade", rank: rankDown, family: byFault}

const hintForUpgrade = "Let the new version take over what the previous one has left: migrate or remove its objects, fields and finalizers, and re-create what cannot be changed."

// disruptsPods reports whether a change within one run makes Kubernetes replace the user's Pods.
func (g gap) disruptsPods() bool {
	if g.Object.IsCore("Pod") {
		return g.Field == state.UID
	}
	return g.Object.IsWorkload() && g.Object.Kind != "Job" && (g.Field == state.UID || g.Field == "" || strings.HasPrefix(g.Field, "spec.template."))
}

// disrupted finds the Pods that an upgrade has restarted or replaced, with no input changed.
func (t *judged) disrupted(setAside map[string]int) []*Failure {
	if t.Upgrade == nil || len(t.stepInputs()) > 0 {
		return nil
	}
	changes, _ := partition(t.overRestart(t.Upgrade.State, t.End.State).reversed().gaps(nil), func(g gap) bool {
		return g.disruptsPods() && t.Upgrade.State.Objects[g.Object] != nil
	})
	if len(changes) == 0 {
		changes = t.replacedPods()
	}
	for _, g := range changes {
		if !g.fails() {
			setAside[g.name]++
		}
	}
	return apart(changes, asOne, func(gaps []gap) *Failure {
		return &Failure{
			Class: result.Disruption, Trigger: onUpgrade, Effect: effectOnPods(gaps[0]), cause: cause{names: []string{"disruption"}},
			Story: sentences(diffOf(gaps), "No input changed, so every user's Pods restart when they install the new version."),
			Hint:  "Leave the pod template of an existing workload as it is until its spec changes. If the restart is meant, say so in the release notes and accept this finding.",
		}
	})
}

// replacedPods tells of the first Pod that was ready before the upgrade, and that the controller has since deleted by itself.
func (t *judged) replacedPods() []gap {
	for _, pod := range t.Pods {
		key := object.KeyOf(pod.Last)
		if was := t.Upgrade.State.Objects[key]; pod.Gone && pod.WasReady && was != nil && was.GetUID() == pod.Last.GetUID() && !t.goal.Noise.Ignores(was, "") {
			place := state.Place{Alias: t.goal.Noise.Alias(was), Field: state.UID}
			d := state.Difference{Place: place, Object: key, Want: string(was.GetUID()), Got: "another"}
			return []gap{{Difference: d, direction: replaced, brief: "is created anew"}}
		}
	}
	return nil
}

func effectOnPods(g gap) string {
	if g.Field == state.UID || g.Field == "" {
		return g.Object.Kind + " is replaced"
	}
	return g.Object.Kind + " gets another pod template"
}

// diffOf tells the first few changes, each from its old value to its new one.
func diffOf(gaps []gap) string {
	var told []string
	for _, g := range gaps[:min(len(gaps), maxFaultsTold)] {
		old, now := g.shown()
		switch {
		case g.Field == state.UID || g.Field == "":
			told = append(told, fmt.Sprintf("%s is replaced.", g.Object))
		case max(len(old), len(now)) > maxValueLength:
			told = append(told, fmt.Sprintf("%s gets another %s.", g.Object, g.Field))
		default:
			told = append(told, fmt.Sprintf("%s has %s go from %s to %s.", g.Object, g.Field, orNothing(old), orNothing(now)))
		}
	}
	return sentences(slices.Compact(told)...)
}

func orNothing(value string) string {
	if value == "" {
		return "nothing"
	}
	return value
}
