package chaos

import "errors"

// Outage drops every open connection and every new one.
const Outage Type = "outage"

var outageFault = Definition{
	Type:    Outage,
	Words:   func(f Fault) string { return "outage of " + f.Match.server() },
	Trigger: func(f Fault, _, _ string) string { return "Outage of " + f.Match.server() },
	Check: func(f Fault) error {
		if f.Match != (Match{External: f.Match.External}) {
			return errors.New("an outage takes only match.external: to fail some requests, use a cut fault with match.always")
		}
		return takes()(f)
	},
	Arm: Wire.RefuseConnections,
}
