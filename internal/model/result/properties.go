package result

import "maps"

// Property is something that is true of a correct controller.
type Property string

// The properties.
const (
	Converges        Property = "converges"
	OrderIndependent Property = "order-independent"
	RestartSafe      Property = "restart-safe"
	WritesStop       Property = "writes-stop"
	NoLeaks          Property = "no-leaks"
	RoleSuffices     Property = "role-suffices"
	HonestStatus     Property = "honest-status"
)

// Properties lists them all, in the order of reports.
var Properties = []Property{Converges, OrderIndependent, RestartSafe, WritesStop, NoLeaks, RoleSuffices, HonestStatus}

// Unchecked is a reason why a run says nothing of a property.
type Unchecked string

// The reasons.
const (
	NoBaseline     Unchecked = "no-baseline"
	BaselineFailed Unchecked = "baseline-failed"
	NotRestarted   Unchecked = "not-restarted"
	NoRole         Unchecked = "no-role"
	NoOutage       Unchecked = "no-outage"
	// BrokeOff: the run ended before that check, in a crash for example.
	BrokeOff Unchecked = "broke-off"
	// Noted: what speaks against the property is a note.
	Noted     Unchecked = "noted"
	NotJudged Unchecked = "not-judged"
)

// Check is what one run shows of one property. With neither of the last fields, it has held.
type Check struct {
	Property  Property
	Violated  bool
	Unchecked Unchecked
}

// Tally counts the runs by what they show of one property.
type Tally struct {
	Property   Property `json:"property"`
	Held       int      `json:"held"`
	Violated   int      `json:"violated"`
	NotChecked int      `json:"notChecked"`
	// Reasons divides up NotChecked.
	Reasons map[Unchecked]int `json:"reasons,omitempty"`
}

// Count adds one run.
func (t *Tally) Count(check Check) {
	switch {
	case check.Violated:
		t.Violated++
	case check.Unchecked != "":
		t.Add(Tally{NotChecked: 1, Reasons: map[Unchecked]int{check.Unchecked: 1}})
	default:
		t.Held++
	}
}

// Add adds the runs of another tally.
func (t *Tally) Add(more Tally) {
	t.Held, t.Violated, t.NotChecked = t.Held+more.Held, t.Violated+more.Violated, t.NotChecked+more.NotChecked
	// The map may be another tally's too.
	sums := maps.Clone(more.Reasons)
	for reason, runs := range t.Reasons {
		if sums == nil {
			sums = map[Unchecked]int{}
		}
		sums[reason] += runs
	}
	t.Reasons = sums
}

// Uncompared is a field, or with no field an object, whose value was never held to anything.
type Uncompared struct {
	// Object is the object, as Kind/namespace/name.
	Object string `json:"object"`
	Field  string `json:"field,omitempty"`
	// Rule is the rule that left it out, or ignore for the user's own setting.
	Rule string `json:"rule" redact:"keep"`
}
