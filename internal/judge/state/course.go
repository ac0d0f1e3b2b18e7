package state

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/reconverge/reconverge/internal/model/object"
)

// Course is what the last change of a run's inputs did to a place that differs from the baseline's.
type Course int

// The courses. The zero value says that there is no earlier state to go by.
const (
	// Stayed: it is as it was before the change, or still holds a value from then.
	Stayed Course = iota + 1
	// Superseded: it is an object that has stayed beside the revision of it which the change brought.
	Superseded
	// Appeared: a change brought it, it has not stayed as it was, and the baseline has no such thing.
	Appeared
	// Counted: it is the baseline's value but for numbers, which were the baseline's once and have risen.
	Counted
	// Rehashed: it has changed, and is the baseline's value but for hashes, and perhaps for such numbers.
	Rehashed
	// Moved: it has changed in any other way.
	Moved
)

// Name is the field at which an object differs from the baseline's revision of it.
const Name = "metadata.name"

// CompareAfter is [Noise.Compare] for a state that followed on earlier ones, the last of which the last change found.
// With revisions, an object that the change has brought under the next name of a series stands for the baseline's.
func (n Noise) CompareAfter(earlier []State, want, got State, revisions bool) []Difference {
	c := comparison{Noise: n, want: n.view(want), got: n.view(got), revisions: revisions}
	for _, s := range earlier {
		c.earlier = append(c.earlier, sync.OnceValue(func() view { return n.view(s) }))
	}
	return c.differences()
}

func (c comparison) before() view { return c.earlier[len(c.earlier)-1]() }

// courseOf takes a difference of the objects that have an alias, and the values at its field.
func (c comparison) courseOf(alias object.Key, d Difference, want, got value) Course {
	if len(c.earlier) == 0 {
		return 0
	}
	if d.Field == "" || d.Field == Terminating {
		return c.courseOfObject(alias, d)
	}
	was := c.fieldsIn(c.before(), alias, d.Place)
	lacked := func(earlier func() view) bool {
		all := c.fieldsIn(earlier(), alias, d.Place)
		_, had := all[d.Field]
		return all != nil && !had
	}
	switch _, existed := was[d.Field]; {
	case d.Missing() && !existed, !d.Missing() && was.holds(d.Field, got.raw):
		return Stayed
	case d.Extra() && (!existed || slices.ContainsFunc(c.earlier, lacked)):
		return Appeared
	case d.Extra() || d.Missing() || got.isSetting:
		return Moved
	}
	textIn := func(v view) string { return c.fieldsIn(v, alias, d.Place)[d.Field].timeless }
	return c.courseOfText(want.timeless, got.timeless, textIn)
}

func (c comparison) courseOfObject(alias object.Key, d Difference) Course {
	_, existed := c.before().entries[unnumbered(alias)]
	switch {
	case d.Field == Terminating || d.Missing() && existed:
		return Moved
	case d.Missing():
		return Stayed
	case !existed:
		return Appeared
	}
	for wanted := range c.renamed {
		if isOfSeries(wanted, unnumbered(alias)) {
			return Superseded
		}
	}
	return Stayed
}

// courseOfText tells how a text that has changed differs from the baseline's. textIn finds it in an earlier state.
func (c comparison) courseOfText(want, got string, textIn func(view) string) Course {
	v, alike := variationOf(want, got)
	if !alike {
		return Moved
	}
	last, _ := variationOf(textIn(c.before()), got)
	for at, pair := range v.numbers {
		wasWanted := func(earlier func() view) bool {
			then, _ := variationOf(textIn(earlier()), got)
			numbers, differ := then.numbers[at]
			return differ && numbers[0] == pair[0]
		}
		if rise := last.numbers[at]; pair[1] < pair[0] || rise[1] <= rise[0] || !slices.ContainsFunc(c.earlier, wasWanted) {
			return Moved
		}
	}
	if v.hashes {
		return Rehashed
	}
	return Counted
}

// fieldsIn returns the fields that an object, or an earlier revision of it, had in a state, opened as far as a place.
func (c comparison) fieldsIn(v view, alias object.Key, place Place) fields {
	e, found := v.entries[alias]
	if _, isRenamed := c.renamed[alias]; isRenamed && !found {
		e, found = v.entries[v.lastOfSeries(alias)]
	}
	if !found || place.Whole() == place.Field {
		return e.fields
	}
	parts, _ := e.partsOf(place.Whole())
	return parts
}

var position = regexp.MustCompile(`\[\d+\]`)

// holds reports whether a field has a value, in any position of the lists on the way to it.
func (f fields) holds(path, raw string) bool {
	anywhere := position.ReplaceAllString(path, "[]")
	for other, v := range f {
		if v.raw == raw && (other == path || anywhere != path && position.ReplaceAllString(other, "[]") == anywhere) {
			return true
		}
	}
	return false
}

func isOfSeries(a, b object.Key) bool {
	_, alike := variationOf(a.Name, b.Name)
	return siblings(a, b) && alike
}

func (v view) lastOfSeries(alias object.Key) (last object.Key) {
	for _, key := range slices.SortedFunc(maps.Keys(v.entries), object.Key.Compare) {
		if isOfSeries(key, alias) {
			last = key
		}
	}
	return last
}

// pairRevisions gives each object that the last change has brought, and that the baseline lacks,
// the alias of the baseline's object of which it is a later revision.
func (c comparison) pairRevisions() comparison {
	if !c.revisions || len(c.earlier) == 0 {
		return c
	}
	c.renamed, c.got.entries = map[object.Key]Course{}, maps.Clone(c.got.entries)
	for _, alias := range slices.SortedFunc(maps.Keys(c.got.entries), object.Key.Compare) {
		// A change may make anew a revision that the one before had left unfinished.
		was := c.before().entries[alias].obj
		if c.want.entries[alias].obj != nil || was != nil && was.GetUID() == c.got.entries[alias].obj.GetUID() {
			continue
		}
		if wanted, course := c.revisedBy(alias); course != 0 {
			if former := c.got.entries[wanted]; former.obj != nil {
				aside := wanted
				aside.Name += "#0"
				c.got.entries[aside] = former
			}
			c.got.entries[wanted], c.renamed[wanted] = c.got.entries[alias], course
			delete(c.got.entries, alias)
		}
	}
	return c
}

// revisedBy returns the baseline's object that a new one is most like, of those whose series its name continues.
func (c comparison) revisedBy(alias object.Key) (best object.Key, course Course) {
	least := math.MaxInt
	for _, wanted := range slices.SortedFunc(maps.Keys(c.want.entries), object.Key.Compare) {
		if c.renamed[wanted] != 0 || !isOfSeries(wanted, alias) {
			continue
		}
		how := c.courseOfText(wanted.Name, alias.Name, func(v view) string {
			if v.entries[wanted].obj != nil {
				return wanted.Name
			}
			return v.lastOfSeries(wanted).Name
		})
		want, namesake := c.want.entries[wanted].fields, c.got.entries[wanted]
		apart := c.distance(wanted, want, c.got.entries[alias].fields)
		if how != Moved && apart < least && (namesake.obj == nil || apart < c.distance(wanted, want, namesake.fields)) {
			best, course, least = wanted, how, apart
		}
	}
	return best, course
}

// distance counts the fields that differ and are not known to vary. One that differs in a hash or a number counts less.
func (n Noise) distance(alias object.Key, a, b fields) (count int) {
	a, b = n.steady(alias, a), n.steady(alias, b)
	for _, path := range union(a, b, strings.Compare) {
		v, alike := variationOf(a[path].timeless, b[path].timeless)
		switch isRecord := (Place{Field: path}).IsRecord() || strings.HasPrefix(path, "metadata."); {
		case a[path].timeless == b[path].timeless, alike && isRecord:
		case alike && len(v.numbers) > 0 && !v.hashes:
			count++
		default:
			count += 2
		}
	}
	return count
}
