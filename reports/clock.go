package reports

import "github.com/reconverge/reconverge/internal/model/result"

// realClock says what it means that the runs were on the real clock, or nothing if they were not.
func realClock(r *result.Report) string {
	if r.Clock != result.RealClock {
		return ""
	}
	const meaning = ". Timers of more than seconds were not reached."
	if r.WhyRealClock == "" {
		return "The controller ran on the real clock" + meaning
	}
	return "The controller ran on the real clock: " + r.WhyRealClock + meaning
}
