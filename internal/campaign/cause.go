package campaign

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
)

// cause is a group, once all its follow-ups have ended.
type cause struct {
	id string
	// roots are the flaws that it points to, and parts the other groups that point to one of them.
	roots    []string
	parts    []result.Part
	best     example
	triggers []string
	kin      []string
	entries  map[*entry]bool
	// recurred of attempts counts the repeats.
	recurred, attempts int
	// rule is the one that covers it, and noteReason says why that makes it a note.
	rule, noteReason string
	recovery         string
}

// causes returns all that was found, the surest and simplest first.
func (c *campaign) causes() (causes []*cause) {
	c.findings.grouped = nil
	c.fileUnplanned()
	for _, g := range c.findings.groups() {
		next := c.causeOf(g)
		// An ID accepts what it always has and no more, since the evidence for one flaw may be wrong.
		sharesRoot := func(known *cause) bool {
			return (c.Accept[known.id] == "") == (c.Accept[next.id] == "") &&
				slices.ContainsFunc(known.roots, func(root string) bool { return slices.Contains(next.roots, root) })
		}
		if i := slices.IndexFunc(causes, next.isSameAs); i >= 0 {
			if maps.Copy(causes[i].entries, next.entries); c.Accept[next.id] != "" {
				causes[i].id = next.id
			}
		} else if i := slices.IndexFunc(causes, sharesRoot); i >= 0 {
			causes[i].absorb(next)
		} else {
			causes = append(causes, next)
		}
	}
	slices.SortStableFunc(causes, func(a, b *cause) int { return cmp.Compare(len(a.best.seen.Fired), len(b.best.seen.Fired)) })
	return causes
}

// isSameAs allows for failures of different classes that turn out to be one slowness.
func (c *cause) isSameAs(other *cause) bool {
	return c.id == other.id || c.best.failure.Class == result.Slow && c.best.failure.ID() == other.best.failure.ID()
}

func (c *cause) absorb(other *cause) {
	maps.Copy(c.entries, other.entries)
	c.parts = append(c.parts, result.Part{ID: other.id, Title: other.best.failure.Title()})
	for _, trigger := range other.triggers {
		if !slices.Contains(c.triggers, trigger) {
			c.triggers = append(c.triggers, trigger)
		}
	}
}

// fileUnplanned makes sightings of the crashes and loops that no planned run showed.
func (c *campaign) fileUnplanned() {
	for _, aside := range c.findings.unplanned {
		if !slices.ContainsFunc(c.findings.groups(), func(g group) bool { return aside.failure.IsCoveredBy(g.ID) }) {
			c.findings.note(nil, aside.verdict, []*judge.Failure{aside.failure})
		}
	}
}

func (c *campaign) causeOf(g group) *cause {
	own, all := c.findings.followUpsOf(g)
	if own == nil {
		own = &followUp{best: g.lead()}
	}
	found := &cause{triggers: g.Triggers(), kin: g.Members[0].Kin(), entries: g.entries(), recovery: own.recovery}
	for _, q := range all {
		found.recurred, found.attempts = found.recurred+q.recurred, found.attempts+q.attempts
		if own.attempts == 0 && q.slow != nil {
			own = q
		}
	}
	if found.best, found.id = own.told(g); own.proving != nil {
		found.best = *own.proving
	}
	if g.lead().failure.IsSurerThan(found.best.failure) {
		found.best = g.lead()
	}
	found.best.run.Spec.Tries = max(found.best.run.Spec.Tries, own.tries())
	f, rare := found.best.failure, judge.Rare()
	// A replay file is named after its finding. If that shows again, however seldom, it is not fixed.
	isReplayed := judge.IsID(found.best.run.Scenario) && f.IsCoveredBy(found.best.run.Scenario)
	switch found.rule = f.Rule; {
	case f.Note:
		found.noteReason = judge.RuleNamed(f.Rule).Reason
	case found.recurred == 0 && own.attempts >= maxRepeats && len(found.entries) < 2 && !f.Proven && !isReplayed && rare.Excuses(found.best.run.Spec.Compare):
		found.rule = rare.Name
		found.noteReason = fmt.Sprintf("It did not come back in %d repeats, so it may be a rare race or a hiccup of this machine.", found.attempts)
	}
	if found.noteReason == "" {
		found.roots = f.Roots(func(key object.Key) bool { return c.untested.updated[key] })
	}
	if trigger := f.Trigger.Text; found.triggers[0] != trigger {
		found.triggers = slices.Insert(slices.DeleteFunc(found.triggers, func(t string) bool { return t == trigger }), 0, trigger)
	}
	return found
}

func (c *cause) isRare() bool { return c.noteReason != "" && !c.best.failure.Note }
