package state

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/reconverge/reconverge/internal/model/object"
)

// Evidence is a set of signs that a difference is noise. What follows from each is for the judge's rules to say.
type Evidence uint

// The signs.
const (
	// Clock: the values are times that lie equally far from their runs' clocks.
	Clock Evidence = 1 << iota
	// Identity: the values differ only in the UIDs, generated names, Pod IPs or revision hashes of the same objects.
	Identity
	// Revision: they differ only in resourceVersions of their runs.
	Revision
	// Generation: they are the generations of one object.
	Generation
	// Order: a list's items are in another order.
	Order
	// Message: the field is the prose of a status.
	Message
	// Stamp: one state has a reading of the clock where the other has nothing.
	Stamp
	// Random: the value differed between repeats of the same steps, and has not come back.
	Random
	// Race: the field differed between repeats in being there, or between words that do come back.
	Race
	// Heartbeat: the field keeps changing within a run.
	Heartbeat
	// Follows: it is in a Pod or its claim, and the workload that made them differs too.
	Follows
	// Ignored: the user has said to leave it out.
	Ignored
)

// Has reports whether any of the signs is in the set.
func (e Evidence) Has(signs Evidence) bool { return e&signs != 0 }

var digits = regexp.MustCompile(`\d+`)

// comparison is two views, of which want is held to be right.
type comparison struct {
	Noise
	want, got view
	// earlier are the states that got followed on, if they are known.
	earlier []func() view
	// revisions says to pair the objects of a series, and renamed has the aliases under which that was done.
	revisions bool
	renamed   map[object.Key]Course
}

// evidenceIn returns what the values alone say of a field that differs.
func (c comparison) evidenceIn(d Difference, want, got value) (e Evidence) {
	if isOrder(d.Field) {
		return Order
	}
	if strings.HasPrefix(d.Field, "status.") && strings.HasSuffix(d.Field, ".message") {
		e |= Message
	}
	switch {
	case d.Missing() || d.Extra():
		if want.timeless+got.timeless == clockReading {
			e |= Stamp
		}
	case want.named == got.named:
		e |= Identity
	case followsTheClock(want.named, got.named, c.want.Origin, c.got.Origin), d.InConditions() && want.timeless == got.timeless:
		e |= Clock
	case want.timeless != got.timeless && differOnlyIn(digits, want.timeless, got.timeless, c.areRevisions):
		e |= Revision
	case c.areGenerations(d):
		e |= Generation
	}
	return e
}

func (c comparison) areRevisions(want, got string) bool {
	return c.want.isRevision(want) && c.got.isRevision(got)
}

func (o Origin) isRevision(text string) bool {
	n, err := strconv.ParseUint(text, 10, 64)
	return err == nil && n > 0 && o.FirstRevision <= n && n <= o.LastRevision || slices.Contains(o.OlderRevisions, text)
}

// areGenerations reports whether some object has had the two values as its generations. Small numbers
// coincide easily, so only the fields that controllers keep such records in are considered.
func (c comparison) areGenerations(d Difference) bool {
	want, wantErr := strconv.ParseInt(d.Want, 10, 64)
	got, gotErr := strconv.ParseInt(d.Got, 10, 64)
	saysSo := strings.HasSuffix(strings.ToLower(d.Field), "generation")
	if wantErr != nil || gotErr != nil || !saysSo && !d.IsRecord() && !strings.Contains(d.Field, "metadata.") {
		return false
	}
	for alias, w := range c.want.entries {
		g := c.got.entries[alias]
		if g.obj == nil {
			continue
		}
		// A record of the generation at the last write lags behind.
		wantNow, gotNow := w.obj.GetGeneration(), g.obj.GetGeneration()
		if want == wantNow && got == gotNow || saysSo && want <= wantNow && got <= gotNow {
			return true
		}
	}
	return false
}
