package campaign

import (
	"maps"
	"slices"
	"sync"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/result"
)

// example is a failure with the run that showed it.
type example struct {
	verdict
	failure *judge.Failure
}

// sighting is the failures that have one ID. All its fields are under the lock of the findings.
type sighting struct {
	// example stands for them: the first, until a simpler one is found.
	example
	// others are the next few, for repeats to fall back on.
	others []example
	// entries are the planned runs that showed one.
	entries []*entry
}

// findings gathers the failures of all runs, and groups them by cause. It is safe for concurrent use.
type findings struct {
	accept map[string]string

	mu sync.Mutex
	// pinned are the IDs that have the first claim to a failure.
	pinned []string
	// sightings are by ID. grouped follows from them, and is nil until it has been worked out.
	sightings map[string]*sighting
	grouped   []group
	followUps []*followUp
	unplanned []example
	symptoms  map[symptom][]*judge.Failure
}

func newFindings(accept map[string]string) *findings {
	return &findings{
		accept: accept, pinned: slices.Collect(maps.Keys(accept)),
		sightings: map[string]*sighting{}, symptoms: map[symptom][]*judge.Failure{},
	}
}

func (f *findings) locked(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

// pin takes a scenario's name, since a replay file is named after its finding.
func (f *findings) pin(name string) {
	if judge.IsID(name) {
		f.locked(func() { f.pinned = append(f.pinned, name) })
	}
}

func (f *findings) note(e *entry, v verdict, failures []*judge.Failure) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, failure := range failures {
		s := f.sightings[failure.ID()]
		switch {
		case v.seen.Live && s != nil:
		case s == nil:
			s = &sighting{example: example{v, failure}}
			f.sightings[failure.ID()], f.grouped = s, nil
		case failure.IsSurerThan(s.failure):
			s.example, f.grouped = example{v, failure}, nil
		case len(s.others) < maxRepeats-1:
			s.others = append(s.others, example{v, failure})
		}
		if e != nil && !slices.Contains(s.entries, e) {
			s.entries, e.failed = append(s.entries, e), true
		}
	}
}

// noteUnplanned keeps a crash, a loop or a missing right of a run outside the plan, in case no planned run shows it.
func (f *findings) noteUnplanned(v verdict) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, failure := range v.Failures {
		isKnown := func(known example) bool { return failure.IsCoveredBy(known.failure.ID()) }
		if slices.Contains([]result.Class{result.Crash, result.HotLoop, result.Forbidden}, failure.Class) && !failure.Note && !slices.ContainsFunc(f.unplanned, isKnown) {
			f.unplanned = append(f.unplanned, example{v, failure})
		}
	}
}

// group is the failures that have one cause, with the sighting of each member.
type group struct {
	judge.Group
	sightings []*sighting
}

func (g group) lead() example { return example{g.sightings[0].verdict, g.Members[0].Failure} }

// groups sorts all that has been seen by cause. The caller holds the lock.
func (f *findings) groups() []group {
	if f.grouped != nil {
		return f.grouped
	}
	var failures []*judge.Failure
	of := map[*judge.Failure]*sighting{}
	for _, id := range slices.Sorted(maps.Keys(f.sightings)) {
		s := f.sightings[id]
		failures, of[s.failure] = append(failures, s.failure), s
	}
	for _, g := range judge.GroupFailures(failures, f.pinned) {
		own := group{Group: g}
		for _, member := range g.Members {
			own.sightings = append(own.sightings, of[member.Of])
		}
		f.grouped = append(f.grouped, own)
	}
	return f.grouped
}

// entries returns the planned runs that showed any of the failures.
func (g group) entries() map[*entry]bool {
	all := map[*entry]bool{}
	for _, s := range g.sightings {
		for _, e := range s.entries {
			all[e] = true
		}
	}
	return all
}

// followUpsOf returns the follow-up of a group's first failure, or nil, and those of all of them. The caller holds the lock.
func (f *findings) followUpsOf(g group) (own *followUp, all []*followUp) {
	for _, q := range f.followUps {
		for i, member := range g.Members {
			if q.sighting == g.sightings[i] && (member.Failure == member.Of && q.best.failure == member.Of || q.best.failure.ID() == member.ID()) {
				if all = append(all, q); i == 0 {
					own = q
				}
				break
			}
		}
	}
	return own, all
}

// withGroup calls use, under the lock, with the group that a follow-up is of, if there still is one.
func (f *findings) withGroup(q *followUp, use func(g group, all []*followUp)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, g := range f.groups() {
		if _, all := f.followUpsOf(g); slices.Contains(all, q) {
			use(g, all)
		}
	}
}

// hasRecurred reports whether another failure of the same cause has recurred as it was.
func (f *findings) hasRecurred(q *followUp) (recurred bool) {
	f.withGroup(q, func(_ group, all []*followUp) { recurred = isReproduced(all) })
	return recurred
}

func isReproduced(all []*followUp) bool {
	return slices.ContainsFunc(all, func(q *followUp) bool { return q.recurred > 0 && q.slow == nil })
}

// isUnconfirmed reports whether a failure has yet to be checked against better baselines and a longer wait.
func (f *findings) isUnconfirmed(failure *judge.Failure) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if failure.Note {
		return f.sightings[failure.ID()] == nil
	}
	return !slices.ContainsFunc(f.followUps, func(q *followUp) bool { return q.recurred > 0 && failure.IsCoveredBy(q.best.failure.ID()) })
}

// areProven reports whether cold runs have shown each of the failures, and all but the notes in a repeat too.
func (f *findings) areProven(failures []*judge.Failure) bool {
	return !slices.ContainsFunc(failures, func(failure *judge.Failure) (isOpen bool) {
		f.locked(func() { isOpen = f.sightings[failure.ID()] == nil })
		return isOpen || f.isUnconfirmed(failure)
	})
}

// open begins a follow-up of the simplest failure of each cause that has none.
func (f *findings) open() (opened []*followUp) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, g := range f.groups() {
		if own, _ := f.followUpsOf(g); own == nil && !g.Members[0].Note {
			q := &followUp{sighting: g.sightings[0], best: g.lead()}
			f.followUps, opened = append(f.followUps, q), append(opened, q)
		}
	}
	return opened
}
