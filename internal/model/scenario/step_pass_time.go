package scenario

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconverge/reconverge/internal/model/spelling"
)

// PassTime stops every hour for a day, then every day, and near each time that the controller has recorded.
type PassTime struct {
	// For is how long. Default: 90 days, or until just past the latest time that the controller has recorded, up to 400 days.
	For metav1.Duration `json:"for,omitzero"`
	// Restart restarts the controller at every stop, and not only at the last.
	Restart bool `json:"restart,omitempty"`
}

var passTimeAction = action{
	name: "passTime",
	bare: true,
	is:   func(s Step) bool { return s.PassTime != nil },
	describe: func(s Step) string {
		text := "let time pass"
		if span := s.PassTime.For.Duration; span > 0 {
			text = "let " + spelling.Span(span) + " pass"
		}
		if s.PassTime.Restart {
			text += ", with a restart at each stop"
		}
		return text
	},
	check: func(v *validator, s *Step) {
		v.require(s.PassTime.For.Duration >= 0 && s.PassTime.For.Duration <= LongestPassage, nil, "for must be between 0 and 9600h, which is 400 days")
	},
	touches: does(Effect{Waits: true, Hidden: true, From: Running}),
	take:    func(ctx context.Context, r Runner, s Step) error { return r.Calendar.PassTime(ctx, *s.PassTime) },
}

// LongestPassage gets past the end of a certificate for a year, and stays within the life of the API server's own.
const LongestPassage = 400 * 24 * time.Hour

// PassesTime reports whether one of the steps is a passTime.
func PassesTime(steps []Step) bool {
	return slices.ContainsFunc(steps, func(s Step) bool { return s.PassTime != nil })
}
