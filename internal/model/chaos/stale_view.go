package chaos

// StaleView freezes one kind as it is at this step: a controller that starts
// later fills its cache from that view, and catches up when healed. Watches
// that are already open go on, so a restart takes the controller back in time.
const StaleView Type = "staleView"

var staleViewFault = Definition{
	Type:      StaleView,
	Words:     beforeKind("stale view of"),
	Trigger:   onKind("Stale watch of"),
	Check:     takesOnlyKind,
	OnWatches: true,
	Arm:       Wire.FreezeView,
}
