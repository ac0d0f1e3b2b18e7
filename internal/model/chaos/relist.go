package chaos

// Relist keeps back one kind's events and, when healed, ends the watch with
// 410 Gone, so that the controller lists again and misses the changes in between.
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
