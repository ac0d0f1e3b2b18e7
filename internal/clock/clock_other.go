//go:build !(linux && amd64)

package clock

import (
	"errors"
	"time"

	"github.com/reconverge/reconverge/internal/proc"
)

// Check says why this machine gives no virtual clock.
func Check() error { return errors.New("it needs Linux on x86-64") }

// New returns the error of [Check].
func New(time.Time) (Clock, error) { return nil, Check() }

// Dial is the time of day of a process that keeps its own timers.
type Dial struct{}

// Host returns nil.
func (*Dial) Host() proc.Host { return nil }
