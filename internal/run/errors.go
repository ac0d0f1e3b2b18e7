package run

import (
	"errors"
	"strings"

	"github.com/reconverge/reconverge/internal/model/scenario"
)

// NotStarted is the error of a controller that never got to work.
type NotStarted struct {
	Reason string
	// PortInUse says that another process held a port that it needs.
	PortInUse bool
	// IsPrevious says that it is the version before an upgrade.
	IsPrevious bool
	// Other names the further controller that it was, if any.
	Other string
}

func (e *NotStarted) Error() string {
	if e.IsPrevious {
		return "the previous version never started: " + e.Reason
	}
	return "the controller never started: " + e.Reason
}

// ErrStillTerminating says that a step would create an object again before its deletion is complete.
var ErrStillTerminating = errors.New("the object cannot be created again, because it is still being deleted")

// stepError is the error of a step that cannot be taken here, although its file is sound.
type stepError struct{ error }

func (e stepError) Unwrap() error { return e.error }

// NoObject is the mistake of a step that names an object which is not there.
func NoObject(source scenario.Source, step int, ref scenario.Ref) error {
	return source.Errorf("step %d finds no %s", step, ref)
}

// NeedsWebhook reports whether a step failed because a webhook did not answer.
func NeedsWebhook(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "failed calling webhook") || strings.Contains(err.Error(), "conversion webhook for"))
}

// BlamesSteps reports whether an error is due to a run's steps, and not to the harness or the machine.
func BlamesSteps(err error) bool {
	_, badInput := errors.AsType[*scenario.Error](err)
	_, untakable := errors.AsType[stepError](err)
	return badInput || untakable || errors.Is(err, ErrStillTerminating) || NeedsWebhook(err)
}
