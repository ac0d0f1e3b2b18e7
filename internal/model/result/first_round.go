package result

// FirstRound is what a budget has left undone of the least that a pass needs.
type FirstRound struct {
	Missing []Due `json:"missing,omitempty"`
	// Seconds is about how long that would take.
	Seconds float64 `json:"seconds,omitempty"`
	// Done is what a shard has done, and another may be missing.
	Done []Due `json:"done,omitempty"`
}

// Due is one thing that the first round has to do.
type Due struct {
	Part DuePart `json:"part"`
	What string  `json:"what"`
}

// DuePart is a part of the first round.
type DuePart string

// The parts.
const (
	// DueFamily is any run of a family.
	DueFamily DuePart = "family"
	// DueScenario is the written order of a scenario.
	DueScenario DuePart = "scenario"
	// DueChange is a change or a late object.
	DueChange DuePart = "change"
	// DueFault is one type of fault on one write, and DuePlanning the search for the writes of a run.
	DueFault    DuePart = "fault"
	DuePlanning DuePart = "planning"
	// DueField is an edit of a field that a sample sets.
	DueField DuePart = "field"
)

// LacksFirstRound reports whether a pass would rest on less than the first round, with no minimum coverage to say that it may.
func (r *Report) LacksFirstRound() bool {
	return len(r.FirstRound.Missing) > 0 && !r.HasMinCoverage && r.MinCoverage == 0
}
