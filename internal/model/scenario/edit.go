package scenario

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/reconverge/reconverge/internal/model/object"
)

// Edit is the user's word on a field that an exploration edits.
type Edit struct {
	Kind, Field string
	Values      []any
	Skip        bool
	Source      Source
}

// MaxEditValues is how many values of one field an exploration tries.
const MaxEditValues = 4

var editable = regexp.MustCompile(`^(spec(\.[^.\[\s]+(\[0\])?)*|metadata(\.(labels|annotations))?)$`)

// IsFor reports whether the edit is meant for an object.
func (e Edit) IsFor(key object.Key) bool { return e.Kind == "" || key.IsKind(e.Kind) }

// Validate refuses an edit that could apply to nothing.
func (e Edit) Validate() (err error) {
	switch {
	case !editable.MatchString(e.Field):
		err = fmt.Errorf("the field of an edit must be a path such as spec.image or spec.rules[0].host, not %q", e.Field)
	case e.Skip == (len(e.Values) > 0):
		err = errors.New("an edit needs exactly one of values and skip")
	case len(e.Values) > MaxEditValues:
		err = fmt.Errorf("an edit has more values than the limit of %d", MaxEditValues)
	default:
		return nil
	}
	return &Error{Source: e.Source, Err: err}
}
