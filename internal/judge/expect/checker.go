package expect

import (
	"errors"
	"strings"

	"github.com/reconverge/reconverge/internal/model/celexpr"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// checker applies the condition, fields and CEL of one expectation to one candidate at a time.
type checker struct {
	scenario.Expectation
	objects      func() []any
	staleMatches bool
}

// difference is the first check that a candidate does not pass.
type difference struct {
	field, want, got string
	// undecided says that CEL failed for another reason than a missing key.
	undecided bool
	stale     bool
}

func (c checker) miss(key object.Key, d difference) *Miss {
	return &Miss{Expectation: c.Expectation, Object: key, Field: d.field, Want: d.want, Got: d.got, Stale: d.stale}
}

// compare returns nil if the candidate passes every check.
func (c checker) compare(s candidate) *difference {
	if c.Condition != nil {
		if d := compareCondition(*c.Condition, s.content, c.staleMatches); d != nil {
			return d
		}
	}
	if len(c.Fields) > 0 {
		if d := compareFields(c.Fields, s); d != nil {
			return d
		}
	}
	if c.CEL != "" {
		return c.compareCEL(s)
	}
	return nil
}

func (c checker) compareCEL(s candidate) *difference {
	var passed bool
	program, err := celexpr.Compile(c.CEL)
	if err == nil {
		passed, err = program.Eval(s.content, c.objects)
	}
	if passed {
		return nil
	}
	d := &difference{want: c.celText(s), got: "false"}
	if err != nil {
		key, missing := strings.CutPrefix(err.Error(), "no such key: ")
		d.undecided = !missing
		d.got = "an error: " + err.Error()
		// Other errors, such as a failed conversion, quote the value that they choked on.
		harmless := missing && strings.Contains(c.CEL, key) || errors.Is(err, celexpr.ErrNotBoolean) ||
			strings.HasPrefix(err.Error(), "no such overload") || strings.HasSuffix(err.Error(), "cost limit exceeded")
		if !harmless && celexpr.MayHoldSecret(s.key.Kind, c.CEL) {
			d.got = "an error that is not shown, as it may quote a Secret"
		}
	}
	return d
}

func (c checker) celText(s candidate) string {
	if celexpr.MayHoldSecret(s.key.Kind, c.CEL) {
		return "its CEL rule"
	}
	return strings.Join(strings.Fields(c.CEL), " ")
}

// forbidden describes a candidate that passes checks which it should not.
func (c checker) forbidden(s candidate) difference {
	switch {
	case c.Condition != nil:
		return difference{
			field: conditionPath(c.Condition.Type),
			want:  "not " + wantedCondition(*c.Condition),
			got:   conditionText(findCondition(s.content, c.Condition.Type)),
		}
	case len(c.Fields) > 0:
		return forbiddenField(c.Fields, s)
	case c.CEL != "":
		return difference{want: "not (" + c.celText(s) + ")", got: "true"}
	}
	if lookup(s.content, "metadata", "deletionTimestamp") != nil {
		return difference{want: "absent", got: "present (being deleted)"}
	}
	return difference{want: "absent", got: "present"}
}
