package judge

import (
	"maps"
	"slices"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// byCause makes a failure of each set of gaps that have one cause, as far as one run can tell.
func (t *judged) byCause(gaps []gap, tell func([]gap) *Failure) []*Failure {
	findings, _ := partition(gaps, gap.fails)
	if len(findings) > 0 && findings[0].rank <= rankCondition {
		// All else may follow from it, the notes too.
		return apart(findings, asOne, tell)
	}
	if t.isDisturbed() || t.ignoredLastInput() || t.Passage != nil {
		return apart(gaps, asOne, tell)
	}
	return apart(gaps, t.byWrite, tell)
}

// ignoredLastInput reports whether no write has followed it or, if it is an edit of one field, none to another object.
func (t *judged) ignoredLastInput() bool {
	inputs := t.stepInputs()
	if len(inputs) == 0 {
		return false
	}
	last := inputs[len(inputs)-1]
	return !t.wrote(func(e trace.Event) bool { return e.At >= last.At && (last.SoleEdit == "" || e.Object != last.Object) })
}

// wasStuck parts what was stuck before the first step from what a step left stuck.
func (t *judged) wasStuck(gaps []gap) []*Failure {
	if findings, _ := partition(gaps, gap.fails); len(findings) > 0 {
		gaps = findings
	}
	return apart(gaps, func(gaps []gap) [][]gap {
		early, rest := partition(gaps, t.wasWrongAtStart)
		return [][]gap{early, rest}
	}, t.stuck)
}

func (t *judged) wasWrongAtStart(g gap) bool {
	return slices.ContainsFunc(t.wrongAtStart(), func(d state.Difference) bool { return d.Place == g.Place && d.Got == g.Got })
}

// apart makes failures of the findings, as split divides them, and one note for each rule.
func apart(gaps []gap, split func([]gap) [][]gap, tell func([]gap) *Failure) (failures []*Failure) {
	findings, notes := partition(gaps, gap.fails)
	for _, part := range slices.Concat(split(findings), groupedBy(notes, func(g gap) string { return g.name })) {
		if len(part) > 0 {
			failures = append(failures, told(part, tell))
		}
	}
	return failures
}

// told returns the failure of some gaps, which remembers how to tell of fewer.
func told(gaps []gap, tell func([]gap) *Failure) *Failure {
	f := tell(gaps)
	f.gaps, f.tell = gaps, tell
	f.Object, f.Differences = gaps[0].Object, reported(gaps)
	if f.Effect == "" {
		f.Effect = gaps[0].Object.Kind + " " + gaps[0].brief
	}
	f.rule(gaps[0].ruling)
	for _, g := range gaps {
		if g.compared && !slices.Contains(f.Compared, g.Alias) {
			f.Compared = append(f.Compared, g.Alias)
		}
	}
	return f
}

func asOne(gaps []gap) [][]gap { return [][]gap{gaps} }

func byKind(gaps []gap) [][]gap { return groupedBy(gaps, func(g gap) string { return g.Object.Kind }) }

// byWrite puts together the missing objects, the extra ones, and the wrong values of each kind.
// Kinds that hold the same wrong value go together, and an input's status goes with what it reports on.
func (t *judged) byWrite(gaps []gap) [][]gap {
	reports, gaps := partition(gaps, func(g gap) bool { return g.InStatus() && t.isInput(g.Object) && !g.missed })
	kindWith := map[[2]string]string{}
	joined := map[string]string{}
	for _, g := range gaps {
		values := [2]string{g.Want, g.Got}
		if first, seen := kindWith[values]; seen && g.Field != "" && joined[g.Object.Kind] == "" {
			joined[g.Object.Kind] = first
		} else if !seen && g.Field != "" {
			kindWith[values] = g.Object.Kind
		}
	}
	parts := groupedBy(gaps, func(g gap) string {
		switch {
		case g.Field == "":
			return string(g.direction)
		case joined[g.Object.Kind] != "":
			return joined[g.Object.Kind]
		}
		return g.Object.Kind
	})
	if len(parts) == 0 {
		return asOne(reports)
	}
	parts[0] = append(parts[0], reports...)
	return parts
}

// groupedBy keeps the order of the gaps, and of the groups' first members.
func groupedBy(gaps []gap, name func(gap) string) (groups [][]gap) {
	position := map[string]int{}
	for _, g := range gaps {
		at, seen := position[name(g)]
		if !seen {
			at, groups = len(groups), append(groups, nil)
			position[name(g)] = at
		}
		groups[at] = append(groups[at], g)
	}
	return groups
}

// distinct returns the names of the gaps, sorted.
func distinct(gaps []gap, name func(gap) string) []string {
	names := map[string]bool{}
	for _, g := range gaps {
		names[name(g)] = true
	}
	return slices.Sorted(maps.Keys(names))
}

// causeOf names the cause of some gaps by the best evidence that there is.
func (t *judged) causeOf(trigger Trigger, gaps []gap) cause {
	first := gaps[0]
	switch {
	case trigger.family == byBlocker:
		// One habit of taking any object for its own shows with every kind.
		return cause{names: []string{string(byBlocker)}, broad: true}
	case first.stall != "":
		name := "stall " + first.Object.Kind + " " + first.stall
		if refused := t.newRefusals(); len(refused) > 0 {
			name += " " + refused[0].cause()
		}
		return cause{names: []string{name}, broad: true}
	case trigger.family == byTime:
		return cause{names: []string{"time " + first.Object.Kind}, broad: true}
	case trigger.family == byChildDeleted || trigger.family == byChildEdited:
		return cause{names: []string{string(trigger.family) + " " + trigger.kind}, broad: true}
	case trigger.family == byFault:
		// What a fault leaves wrong depends on when it strikes. A status only reports on the rest.
		if _, others := partition(gaps, gap.InStatus); len(others) > 0 {
			gaps = others
		}
		c := cause{broad: true}
		for _, section := range distinct(gaps, gap.section) {
			c.names = append(c.names, "fault "+section)
		}
		return c
	}
	return cause{names: []string{string(trigger.family)}}
}
