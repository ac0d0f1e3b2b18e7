package run

import (
	"crypto/sha256"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// Shared is what the live clusters of one scenario have in common, and the states that they have seen given objects lead to.
// It is safe for concurrent use.
type Shared struct {
	common scenario.Spec
	// empty is nil until one has been started.
	empty atomic.Pointer[empty]

	mu     sync.Mutex
	starts map[[sha256.Size]byte]*start
}

// empty is a cluster that has only what is common.
type empty struct {
	state.State
	inputs []trace.Input
}

// start is the state that some further objects lead to from there.
type start struct {
	state.State
	// misses is how much more often a way back to it has failed than not.
	misses int
}

// Share returns what runs can share that are given all that spec is.
func Share(spec scenario.Spec) *Shared {
	spec.Steps, spec.Expect = nil, nil
	return &Shared{common: spec, starts: map[[sha256.Size]byte]*start{}}
}

// Fits reports whether a run of the same scenario can be made on a live cluster. It is false of a nil one.
// Nothing shows what an external system or a command has kept of an earlier run.
func (s *Shared) Fits(spec scenario.Spec) bool {
	isLacking := func(obj scenario.Object) bool { return !slices.Contains(spec.Given, obj) }
	needsItsOwn := func(step scenario.Step) bool {
		return step.Effect().Hidden || step.InstallsCRD() || step.OtherController != nil || step.Experiment != nil
	}
	return s != nil && len(spec.CRDs) == len(s.common.CRDs) && len(spec.Setup)+len(spec.Externals) == 0 && spec.Schedule == 0 &&
		spec.Subject.Replicas == s.common.Subject.Replicas && !slices.ContainsFunc(s.common.Given, isLacking) && !slices.ContainsFunc(spec.Steps, needsItsOwn)
}

func emptyOf(r *run) *empty {
	e := &empty{State: r.moment().State}
	for _, input := range r.seen.Inputs {
		if input.At = 0; input.Action != trace.MarkedReady {
			e.inputs = append(e.inputs, input)
		}
	}
	return e
}

func (s *Shared) withStart(given scenario.Objects, use func(*start)) {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(given) // They were decoded from JSON.
	digest := [sha256.Size]byte(hash.Sum(nil))
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.starts[digest] == nil {
		s.starts[digest] = &start{}
	}
	use(s.starts[digest])
}
