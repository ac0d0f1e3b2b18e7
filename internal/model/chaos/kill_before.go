package chaos

// KillBefore kills the controller and does not forward the request.
const KillBefore Type = "killBefore"

var killBeforeFault = Definition{
	Type:    KillBefore,
	Words:   always("kill before"),
	Trigger: beforeRequest("Kill before"),
	Check:   takes(),
	Request: &Request{Hits: Writes, Kills: true},
}
