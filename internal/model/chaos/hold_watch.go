package chaos

// HoldWatch keeps back one kind's events, and delivers them in order when healed.
const HoldWatch Type = "holdWatch"

var holdWatchFault = Definition{
	Type:      HoldWatch,
	Words:     beforeKind("held watch of"),
	Trigger:   onKind("Stale watch of"),
	Check:     takesOnlyKind,
	OnWatches: true,
	Arm:       Wire.HoldEvents,
}
