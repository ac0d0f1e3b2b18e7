package chaos

// Relist keeps back one kind's events and, when healed, makes the controller list again, so that it misses them.
const Relist Type = "relist"

var relistFault = Definition{
	Type:      Relist,
	Words:     beforeKind("forced relist of"),
	Trigger:   onKind("Missed watch events of"),
	Check:     takesOnlyKind,
	OnWatches: true,
	Arm:       Wire.HoldEvents,
	Heal:      Wire.ExpireWatches,
}
