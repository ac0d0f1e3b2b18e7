package judge

import (
	"regexp"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// Warning is a warning Event about an object.
type Warning struct {
	Object          object.Key
	Reason, Message string
	// Step is the one before whose change it was first seen, or one more than the last.
	Step int
}

// Repeats reports whether two warnings say the same of one object.
func (w Warning) Repeats(other Warning) bool {
	return w.Object == other.Object && w.Reason == other.Reason && gist(w.Message) == gist(other.Message)
}

var (
	saysNo = regexp.MustCompile(`(?i)immutab|(can ?not|can't|may not|must not|will not|won't) |not ?(allowed|supported|permitted|possible)|unsupported|` +
		`forbid|refus|reject|denied|disallow|prohibit|invalid|requires? ?(a )?(re-?creat|replac|manual)`)
	isOfChange = regexp.MustCompile(`(?i)chang|immutab|modif|shr[iu]nk|resiz|downgrad|reduc|decreas|re-?creat|scal(e|ing) ?(down|in)|be updated`)
)

func (c comparison) isOpenlyRefused(state.Difference) bool {
	return c.once("refused", func() bool { return c.refusal() != "" })
}

// refusal quotes the condition or the warning Event by which an object that worked turns down its one change, or returns "".
// What was there before the change, or comes with a fresh create too, is no answer to it.
func (c comparison) refusal() string {
	edits := c.specEdits()
	if len(edits) == 0 {
		return ""
	}
	last, before := edits[len(edits)-1], c.SetUp.State
	if len(c.Earlier) > 0 && last.Step == c.lastChange() {
		before = c.Earlier[len(c.Earlier)-1]
	}
	isBack := slices.ContainsFunc(edits[:len(edits)-1], func(earlier trace.Input) bool { return earlier.Object == last.Object })
	if isBack || c.Health.isUnhealthy(before.Objects[last.Object]) {
		return ""
	}
	turnsItDown := func(text string) bool {
		return saysNo.MatchString(text) && (isOfChange.MatchString(text) || namesAnEdit(text, last))
	}
	obj := c.got.Objects[last.Object]
	usual := slices.Concat(object.Conditions(c.want.Objects[last.Object]), object.Conditions(before.Objects[last.Object]))
	for _, has := range object.Conditions(obj) {
		isSame := func(other object.Condition) bool {
			return has.String() == other.String() && gist(has.Message) == gist(other.Message)
		}
		// An object that has ceased to be healthy need not say what it is that it refuses.
		text := has.String() + ": " + has.Message
		if !slices.ContainsFunc(usual, isSame) && (turnsItDown(text) || saysNo.MatchString(text) && c.Health.isUnhealthy(obj)) {
			return text
		}
	}
	for _, w := range c.Warnings {
		isAnswer := w.Object == last.Object && w.Step > last.Step && !slices.ContainsFunc(c.goal.Baseline.Warnings, w.Repeats)
		if text := w.Reason + ": " + w.Message; isAnswer && !isConflict.MatchString(text) && (turnsItDown(text) || namesAnEdit(w.Message, last)) {
			return text
		}
	}
	return ""
}

// namesAnEdit reports whether a text has the name of an edited field as a word.
func namesAnEdit(text string, input trace.Input) bool {
	return slices.ContainsFunc(input.Edits, func(edit object.Edit) bool {
		name, _, _ := strings.Cut(strings.TrimPrefix(edit.Field, "spec."), "[")
		return regexp.MustCompile(`(?i)\b` + regexp.QuoteMeta(name[strings.LastIndex(name, ".")+1:]) + `\b`).MatchString(text)
	})
}
