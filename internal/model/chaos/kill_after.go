package chaos

// KillAfter forwards the request and, if it succeeded, kills the controller before the reply.
const KillAfter Type = "killAfter"

var killAfterFault = Definition{
	Type:    KillAfter,
	Words:   always("kill after"),
	Trigger: beforeRequest("Kill after"),
	Check:   takes(),
	Request: &Request{Hits: Writes, Forwards: true, Kills: true},
}
