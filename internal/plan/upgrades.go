package plan

import (
	"slices"

	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// FamilyUpgrades is that of the runs that begin with the previous version of the controller.
const FamilyUpgrades = "upgrades"

// WithUpgrade returns the exploration with runs that begin with the previous version. Of its install only CRDs and RBAC are kept.
func (e *Exploration) WithUpgrade(previousInstall scenario.Objects) *Exploration {
	other := *e
	other.upgrade = &scenario.Upgrade{From: slices.DeleteFunc(slices.Clone(previousInstall), func(obj scenario.Object) bool {
		return !obj.IsCRD() && obj.Key().Group != "rbac.authorization.k8s.io"
	})}
	return &other
}

// Upgrades returns the run in which the new version takes over once the previous one is idle.
func (e *Exploration) Upgrades() []Run {
	if e.upgrade == nil {
		return nil
	}
	return []Run{Derive(e.run("everything before the start", e.all()), FamilyUpgrades, "upgrade", []scenario.Step{{Upgrade: e.upgrade}})}
}

// UpgradesAround returns the runs in which the new version takes over before a change, after it, and between two of the writes that it takes.
func (e *Exploration) UpgradesAround(base Base) (runs []Run) {
	if e.upgrade == nil || base.change != updated && base.change != valuesChanged && base.change != deleted && base.group != FamilyEdits {
		return nil
	}
	steps, upgrade, kill := base.Spec.Steps, scenario.Step{Upgrade: e.upgrade}, scenario.Step{Stop: &scenario.Stop{Kill: true}}
	add := func(when string, steps ...[]scenario.Step) {
		run := Derive(base.Run, FamilyUpgrades, "upgrade "+when, slices.Concat(steps...))
		run.target, run.rank = run.Fault, 1
		runs = append(runs, run)
	}
	add("before it", []scenario.Step{upgrade}, steps)
	add("as it is made", []scenario.Step{kill}, steps, []scenario.Step{upgrade})
	if writes := distinctWrites(base); len(writes) > 1 {
		stall := chaos.Fault{Type: chaos.Error, Match: writes[1], Optional: true}
		stall.Match.Always = true
		add("after its first write", []scenario.Step{{Fault: &stall}}, steps, []scenario.Step{kill, {Heal: &scenario.Heal{}}, upgrade})
	}
	return runs
}

// distinctWrites returns the writes that the steps of a base have led to, in their order.
func distinctWrites(base Base) (writes []chaos.Match) {
	for _, e := range base.Seen.Events {
		if e.IsWrite() && e.Succeeded() && e.Step > 0 && e.At <= base.Seen.End && !e.Object.IsBookkeeping() {
			if match := matchOf(base.Seen, e); !slices.Contains(writes, match) {
				writes = append(writes, match)
			}
		}
	}
	return writes
}
