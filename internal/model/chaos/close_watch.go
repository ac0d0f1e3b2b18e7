package chaos

// CloseWatch ends one kind's open watches cleanly, once, so that they resume.
const CloseWatch Type = "closeWatch"

var closeWatchFault = Definition{
	Type:      CloseWatch,
	Words:     beforeKind("closed watch of"),
	Trigger:   func(f Fault, _, _ string) string { return "Closed watch of " + f.Match.kind() },
	Check:     takesOnlyKind,
	OnWatches: true,
	Once:      true,
	Arm:       Wire.CloseWatches,
}
