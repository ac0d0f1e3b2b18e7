package spelling

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Span gives a time as exactly as a reader cares, as in 1.5s, 2m5s, 16h or 90 days.
func Span(d time.Duration) string {
	switch {
	case d < 10*time.Second:
		return cmp.Or(d.Round(100*time.Millisecond), d).String()
	case d < time.Hour:
		d = d.Round(time.Second)
	case d < 3*day:
		d = d.Round(time.Minute)
	default:
		return fmt.Sprintf("%d days", d.Round(day)/day)
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}
