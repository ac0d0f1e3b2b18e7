package edits

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	// maxCulprits is how many faulty fields of one sample are told apart. The rest of a change that fails is one run.
	maxCulprits = 12
	// maxRecoveries is how many bad values get a run of their own.
	maxRecoveries = 8
	// manyFields is how many are edited as one lot. Sifting more would keep those that matter most waiting.
	manyFields = 100
)

// Outcome is what became of a sample's fields.
type Outcome struct {
	// Edited took part in a run. Refused have no value that the server takes, and Unfit none with which a fresh create works.
	Edited, Refused, Unfit []*Field
	// Idle made no difference to anything. Their values are those of IdleIn.
	Idle   []*Field
	IdleIn Change
	// Complete says that the time did not run out.
	Complete bool
}

// search is the state of [Search].
type search struct {
	*Sample
	lab Lab
	// values are those of each field that the server takes, if it has been asked.
	values map[*Field][]any
	vetted map[*Field]bool
	// faulty are the fields with a run that fails. One such run is enough, so they are not edited again.
	faulty []*Field
	edited map[*Field]bool
	// failed have a value with which a fresh create does not work, and breaks one with which it has a bug.
	failed, breaks map[*Field]bool
	// bad are the changes to a value that makes the controller fail.
	bad []Change
}

// Search plans changes of all fields, many in one run, and a run of its own for each field that the controller gets wrong.
// The fields that the sample sets go first, then those beside them, and then the rest.
// known are fields that have shown a bug already.
func Search(sample *Sample, lab Lab, known []*Field) (outcome Outcome) {
	s := &search{
		Sample: sample, lab: lab, faulty: known,
		values: map[*Field][]any{}, vetted: map[*Field]bool{}, edited: map[*Field]bool{}, failed: map[*Field]bool{}, breaks: map[*Field]bool{},
	}
	if own := s.where((*Field).IsSet); len(own) < len(s.Fields) {
		for _, set := range s.fitting(own) {
			set.how, set.Leads = "of the sample changed", true
			s.examine(set)
		}
	}
	s.dropAlternatives()
	near, far := s.Fields, []*Field(nil)
	if len(near) > manyFields {
		near = s.where(s.isNearOwn)
		far = without(s.Fields, near)
	}
	fit := s.fitting(near)
	if len(fit) == 0 {
		fit = []Change{{}}
	}
	for i, set := range fit {
		s.editAround(set, i == 0)
	}
	further := s.fitting(far)
	for _, set := range further {
		s.editAround(set, false)
	}
	for _, set := range slices.Concat(fit, further) {
		s.editApart(set)
	}
	s.editBlocks()
	s.recover()
	outcome.IdleIn, outcome.Idle = fit[0], s.idle(fit[0])
	for _, f := range s.Fields {
		switch {
		case s.edited[f] || slices.Contains(known, f):
			outcome.Edited = append(outcome.Edited, f)
		case s.failed[f]:
			outcome.Unfit = append(outcome.Unfit, f)
		case s.vetted[f] && len(f.Values) > 0 && s.values[f] == nil:
			outcome.Refused = append(outcome.Refused, f)
		}
	}
	outcome.Complete = !lab.HasEnded()
	return outcome
}

// dropAlternatives leaves out the blocks that take the place of one of the sample's, as a second kind of issuer would.
// Such a block does not work beside it, with one field or with all.
func (s *search) dropAlternatives() {
	for _, least := range s.where(func(f *Field) bool { return f.choice == f }) {
		block, all := s.where(func(f *Field) bool { return f.choice == least }), Version{}
		for _, f := range block {
			all[f] = get(f.Values, Path{0})
		}
		if s.lab.Create(Version{least: all[least]}).Fitness == Failing && s.lab.Create(all).Fitness != Fit {
			for _, f := range block {
				s.failed[f] = true
			}
		}
	}
}

func (s *search) where(keep func(*Field) bool) []*Field {
	return slices.DeleteFunc(slices.Clone(s.Fields), func(f *Field) bool { return !keep(f) })
}

// isNearOwn reports whether a field is in a block that the sample has.
func (s *search) isNearOwn(f *Field) bool { return get(s.Object.Object, f.Path[:len(f.Path)-1]) != nil }

// fitting returns changes that work, and that set as many of the fields as can be to their first values.
func (s *search) fitting(fields []*Field) (fit []Change) {
	isSettled := func(f *Field) bool { return s.failed[f] || s.breaks[f] }
	if fields = slices.DeleteFunc(slices.Clone(fields), isSettled); len(fields) == 0 {
		return nil
	}
	var groups [][]*Field
	s.lab.DryRun(func(accepts func(*unstructured.Unstructured) bool) { groups = s.vet(fields, accepts) })
	first := Version{}
	for _, f := range slices.Concat(groups...) {
		first[f] = s.values[f][0]
	}
	for _, group := range groups {
		fit = append(fit, s.fitParts(Change{to: first, Fields: group, how: "set"})...)
	}
	return fit
}

// vet keeps the values that the server takes, and returns groups of fields whose first ones it takes together.
func (s *search) vet(fields []*Field, accepts func(*unstructured.Unstructured) bool) [][]*Field {
	taken := func(value func(*Field) any) [][]*Field {
		version := Version{}
		for _, f := range fields {
			if v := value(f); v != nil {
				version[f] = v
			}
		}
		groups, _ := sift(s.among(version), func(part []*Field) (bool, []*Field) { return accepts(s.Build(Version{}.with(version, part))), nil })
		return groups
	}
	values := map[*Field][]any{}
	for nth := range maxValues {
		for _, f := range slices.Concat(taken(func(f *Field) any { return get(f.Values, Path{nth}) })...) {
			values[f] = append(values[f], f.Values[nth])
		}
	}
	groups := taken(func(f *Field) any { return get(values[f], Path{0}) })
	if s.lab.HasEnded() {
		return nil // A request that was cut short is no refusal.
	}
	for _, f := range fields {
		s.values[f], s.vetted[f] = values[f], true
	}
	return groups
}

// among returns the fields that a version sets, in the schema's order.
func (s *search) among(v Version) []*Field {
	return s.where(func(f *Field) bool { _, isSet := v[f]; return isSet })
}

// fitParts returns the parts of a change that lead to a version that works.
func (s *search) fitParts(c Change) (parts []Change) {
	groups, alone := sift(c.Fields, func(fields []*Field) (bool, []*Field) {
		created := s.lab.Create(c.only(fields).After())
		if s.lab.HasEnded() || created.Fitness == Fit {
			return true, nil
		}
		return false, s.suspects(c.only(fields), created.Complaints)
	})
	for _, f := range alone {
		switch one := c.only([]*Field{f}); s.lab.Create(one.After()).Fitness {
		case Narrower:
			groups = append(groups, one.Fields)
		case Breaking:
			s.plan(one)
			s.faulty, s.breaks[f] = append(s.faulty, f), true
		case Failing:
			s.bad, s.failed[f] = append(s.bad, one), true
		default:
			s.failed[f] = !s.lab.HasEnded()
		}
	}
	for _, group := range groups {
		version := Version{}.with(c.to, group)
		parts = append(parts, c.only(slices.DeleteFunc(s.among(c.to), func(f *Field) bool { _, in := version[f]; return !in })))
	}
	return parts
}

// editAround makes the changes into, within and out of one version. The first such version also has the sample's own fields removed.
func (s *search) editAround(set Change, isFirst bool) {
	s.examine(set)
	context := set.After()
	within := func(how, back string, to func(f *Field, now any) (value any, changes bool)) {
		target := Version{}
		for _, f := range without(s.Fields, s.faulty) {
			now, isSet := context[f]
			if !isSet && isFirst && !s.isSetElsewhere(f) {
				now = f.own
			}
			if value, changes := to(f, now); now != nil && changes {
				target[f] = value
			}
		}
		s.examineBothWays(Change{from: context, to: target, Fields: s.among(target), how: how}, back)
	}
	nth := func(n int, ofToggles bool) func(*Field, any) (any, bool) {
		return func(f *Field, _ any) (any, bool) {
			_, isSet := context[f]
			value := get(s.values[f], Path{n})
			return value, isSet && value != nil && f.role == toggle == ofToggles
		}
	}
	// Blocks and toggles stay at first, since a child that goes away would hide the fields that it keeps.
	within("removed", "added", func(f *Field, _ any) (any, bool) { return nil, f.optional && f.role != toggle && f.role != block })
	within("changed", "changed back", nth(1, false))
	s.examine(set.reversed("unset"))
	within("shortened", "", func(f *Field, now any) (any, bool) { return shortened(f, now) })
	within("emptied", "", func(f *Field, now any) (any, bool) { return emptied(now), f.role == collection && emptied(now) != nil })
	for n := 1; n < maxValues; n++ {
		within("switched", "switched back", nth(n, true))
	}
	for n := 2; n < maxValues; n++ {
		within("changed again", "", nth(n, false))
	}
	set.how, set.Back = "set and unset", true
	s.examine(set)
}

// isSetElsewhere reports whether a field has values that belong to another version.
func (s *search) isSetElsewhere(f *Field) bool { return len(s.values[f]) > 0 && !s.failed[f] }

// editBlocks removes the optional blocks and toggles that the sample has, the outermost ones last.
func (s *search) editBlocks() {
	for _, outermost := range []bool{false, true} {
		target := Version{}
		for _, f := range without(s.Fields, s.faulty) {
			if f.own != nil && f.optional && (f.role == block || f.role == toggle) && f.Path.isOutermost() == outermost {
				target[f] = nil
			}
		}
		s.examineBothWays(Change{to: target, Fields: s.among(target), how: "removed"}, "added")
	}
}

func (s *search) examineBothWays(c Change, back string) {
	for _, part := range s.fitParts(c) {
		if s.examine(part); back != "" {
			s.examine(part.reversed(back))
		}
	}
}

// recover plans the ways to a bad value and back.
func (s *search) recover() {
	var dangling []Change
	for _, f := range s.Fields {
		if c := (Change{to: Version{f: f.dangling}, Fields: []*Field{f}}); f.dangling != nil && s.lab.Create(c.After()).Fitness != Untried {
			dangling = append(dangling, c)
		}
	}
	bad := slices.DeleteFunc(slices.Concat(dangling, s.bad), func(c Change) bool { return slices.Contains(s.faulty, c.Fields[0]) })
	for _, c := range bad[:min(len(bad), maxRecoveries)] {
		c.how, c.Back = "made bad and put back", true
		s.lab.Plan(c)
	}
}

func (s *search) plan(c Change) {
	if s.lab.HasEnded() {
		return
	}
	for _, f := range c.Fields {
		s.edited[f] = true
	}
	s.lab.Plan(c)
}

// shortened drops the last entry of a collection that has several.
func shortened(f *Field, value any) (shorter any, changes bool) {
	switch value := value.(type) {
	case []any:
		return value[:max(0, len(value)-1)], len(value) > 1
	case map[string]any:
		if f.role == collection && len(value) > 1 {
			fewer := maps.Clone(value)
			invented := slices.DeleteFunc(slices.Sorted(maps.Keys(value)), func(key string) bool { return get(f.own, Path{key}) != nil })
			delete(fewer, slices.Concat(invented, slices.Sorted(maps.Keys(value)))[0])
			return fewer, true
		}
	}
	return nil, false
}

// emptied returns nil for what is empty already.
func emptied(value any) any {
	if items, _ := value.([]any); len(items) > 0 {
		return []any{}
	}
	if members, _ := value.(map[string]any); len(members) > 0 {
		return map[string]any{}
	}
	return nil
}
