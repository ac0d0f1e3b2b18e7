package chaos

// StaleView has a controller that starts later fill its cache with one kind as it is now.
const StaleView Type = "staleView"

var staleViewFault = Definition{
	Type:      StaleView,
	Words:     beforeKind("stale view of"),
	Trigger:   onKind("Stale watch of"),
	Check:     takesOnlyKind,
	OnWatches: true,
	Arm:       Wire.FreezeView,
}
