package campaign

import (
	"context"
	"maps"
	"slices"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/result"
)

// example is a failure with the run that showed it.
type example struct {
	verdict
	failure *judge.Failure
}

// sighting is the failures that have one ID. All its fields are under the campaign's lock.
type sighting struct {
	// example stands for them: the first, until a simpler one is found.
	example
	// others are the next few, for repeats to fall back on.
	others []example
	// entries are the planned runs that showed one.
	entries []*entry
}

// file notes the failures of a planned run, and looks into those that are new. early is a repeat under way, or nil.
func (c *campaign) file(ctx context.Context, e *entry, v verdict, early *repeat) {
	c.note(e, v, v.Failures)
	outcome, told := result.Passed, v.Failures[0]
	if i := slices.IndexFunc(v.Failures, func(f *judge.Failure) bool { return !f.Note }); i >= 0 {
		outcome, told = result.Failed, v.Failures[i]
	}
	message := told.Tell()
	if v.isCutShort {
		message += " The run did not wait out its deadline, since others had with the same failure."
	}
	c.finish(e, outcome, message)
	c.startFollowUps(ctx, v.seen, early)
}

func (c *campaign) note(e *entry, v verdict, failures []*judge.Failure) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, f := range failures {
		s := c.sightings[f.ID()]
		switch {
		case v.seen.Live && s != nil:
		case s == nil:
			s = &sighting{example: example{v, f}}
			c.sightings[f.ID()], c.grouped = s, nil
		case f.IsSurerThan(s.failure):
			s.example, c.grouped = example{v, f}, nil
		case len(s.others) < maxRepeats-1:
			s.others = append(s.others, example{v, f})
		}
		if e != nil && !slices.Contains(s.entries, e) {
			s.entries, e.failed = append(s.entries, e), true
		}
	}
}

// noteUnplanned keeps a crash, a loop or a missing right of a run outside the plan, in case no planned run shows it.
func (c *campaign) noteUnplanned(v verdict) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, f := range v.Failures {
		isKnown := func(known example) bool { return f.IsCoveredBy(known.failure.ID()) }
		if slices.Contains([]result.Class{result.Crash, result.HotLoop, result.Forbidden}, f.Class) && !f.Note && !slices.ContainsFunc(c.unplanned, isKnown) {
			c.unplanned = append(c.unplanned, example{v, f})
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
func (c *campaign) groups() []group {
	if c.grouped != nil {
		return c.grouped
	}
	var failures []*judge.Failure
	of := map[*judge.Failure]*sighting{}
	for _, id := range slices.Sorted(maps.Keys(c.sightings)) {
		s := c.sightings[id]
		failures, of[s.failure] = append(failures, s.failure), s
	}
	pinned := slices.Collect(maps.Keys(c.Accept))
	// A replay file is named after its finding.
	for name := range c.scenarios {
		if judge.IsID(name) {
			pinned = append(pinned, name)
		}
	}
	for _, g := range judge.GroupFailures(failures, pinned) {
		own := group{Group: g}
		for _, member := range g.Members {
			own.sightings = append(own.sightings, of[member.Of])
		}
		c.grouped = append(c.grouped, own)
	}
	return c.grouped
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
