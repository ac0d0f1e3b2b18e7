package result

// Clock is what a controller tells the time by.
type Clock string

// The clocks.
const (
	VirtualClock Clock = "virtual"
	RealClock    Clock = "real"
)
