// Package plan turns scenarios, manifests and traces into runs. It is pure.
package plan

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// Run is one order with one set of faults.
type Run struct {
	// ID is unique in a plan.
	ID       string
	Scenario string
	// Spec is flat: it has no anyOrder, sequence or sweep, and names its baseline if it has one.
	Spec scenario.Spec
	// Order, Family and Fault describe the run, as in [result.Run].
	Order, Family, Fault string
	// Leaves places each step in the written order, for a run that is one of a scenario's orders.
	Leaves []int
	// Derived says that the harness thought of the steps, so it is no mistake of the user's if they cannot be taken.
	Derived bool
	// Patient says that the run waits out the deadline even if all is right.
	Patient bool
	// SharesExpectations says that the baseline, too, must meet the scenario's expectations to be of use.
	SharesExpectations bool
	// written are the steps that Leaves stand for.
	written []scenario.Step
	// point is equal for the runs that strike one place, whichever base showed it.
	point string
	// target is what the run strikes, such as one write. It is empty for a run that is like no other.
	target string
	// due is what the run does for the first round, if anything. Any one of the runs that do the same will do.
	due result.Due
	// leads says that it goes before all runs that do not.
	leads bool
	// rank orders the runs of a family by promise, lowest first.
	rank int
	// group is the family of a run with no fault, unless that is orders, and change the sort of one among the changes.
	group  string
	change change
	// hasFewestEdits says that no field is to be dropped from its updates.
	hasFewestEdits bool
}

// The families of the runs that have no fault.
const (
	FamilyOrders  = "orders"
	FamilyChanges = "changes"
)

// Folded drops the steps of an order, which are most of a large plan's memory. [Run.Unfolded] brings them back.
func (r Run) Folded() Run {
	if r.isWrittenOrder() {
		r.Spec.Steps = nil
	}
	return r
}

// Unfolded undoes [Run.Folded].
func (r Run) Unfolded() Run {
	if r.isWrittenOrder() {
		r.Spec.Steps = make([]scenario.Step, len(r.Leaves))
		for i, leaf := range r.Leaves {
			r.Spec.Steps[i] = r.written[leaf]
		}
	}
	return r
}

func (r Run) isWrittenOrder() bool { return r.written != nil && !r.Derived }

// Due returns what the run does for the first round: its family's first run, and perhaps more.
func (r Run) Due() []result.Due {
	all := []result.Due{{Part: result.DueFamily, What: r.CoverageFamily()}}
	if r.due.Part != "" {
		all = append(all, r.due)
	}
	return all
}

// CoverageFamily is the family under which the run is scheduled and counted.
func (r Run) CoverageFamily() string { return cmp.Or(r.Family, r.group, FamilyOrders) }

// BaselineSpec returns the spec that carries out the run's baseline.
func (r Run) BaselineSpec() scenario.Spec {
	spec := Plain(r.Spec)
	spec.Given, spec.Steps, spec.Schedule = r.Spec.Baseline.Given, r.Spec.Baseline.Steps, 0
	// The baseline has every CRD from the start, unless it installs one itself.
	for _, late := range lateCRDs(r.Spec.Steps) {
		if !slices.ContainsFunc(lateCRDs(spec.Steps), sameObject(late)) {
			spec.CRDs = append(slices.Clip(spec.CRDs), late)
		}
	}
	if !r.SharesExpectations {
		spec.Expect = nil
	}
	return spec
}

// Plain returns spec without what only a judge needs.
func Plain(spec scenario.Spec) scenario.Spec {
	spec.Baseline, spec.Never, spec.Compare.Only, spec.Compare.HistoryDependent = nil, nil, nil, false
	spec.Tries = 0
	return spec
}

// Digest is equal for specs that do the same with the very same CRDs. It holds only within a process.
func Digest(spec scenario.Spec) string {
	spec.Within.Duration = 0
	hash := sha256.New()
	// They may be megabytes, and no plan changes them.
	for _, crd := range slices.SortedFunc(slices.Values(spec.CRDs), func(a, b scenario.Object) int { return strings.Compare(a.GetName(), b.GetName()) }) {
		fmt.Fprintf(hash, "%p ", crd.Unstructured)
	}
	spec.CRDs = nil
	_ = json.NewEncoder(hash).Encode(spec) // It was decoded from JSON.
	return hex.EncodeToString(hash.Sum(nil))
}

// InShard reports whether a run belongs to a shard. A derived run goes by what
// it does and not by its position, because each shard derives from traces of its own.
func (r Run) InShard(shard result.Shard, position int) bool {
	if shard.Count < 2 {
		return true
	}
	if r.Derived {
		sum := sha256.Sum256([]byte(cmp.Or(r.point, r.ID)))
		position = int(binary.BigEndian.Uint32(sum[:]) >> 1)
	}
	return position%shard.Count == shard.Index
}

func lateCRDs(steps []scenario.Step) (crds scenario.Objects) {
	for _, step := range steps {
		for _, obj := range step.Apply {
			if obj.IsCRD() {
				crds = append(crds, obj)
			}
		}
	}
	return crds
}

// undisturbed returns the steps without their faults and restarts, and without
// the expectations that may hold only because of those.
func undisturbed(steps []scenario.Step) []scenario.Step {
	if !slices.ContainsFunc(steps, scenario.Step.Disturbs) {
		return steps
	}
	return slices.DeleteFunc(slices.Clone(steps), func(step scenario.Step) bool { return step.Disturbs() || step.Expect != nil })
}
