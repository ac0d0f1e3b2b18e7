package chaos

import (
	"fmt"
	"time"
)

// Delay forwards the request after Fault.Delay.
const Delay Type = "delay"

var delayFault = Definition{
	Type:    Delay,
	Words:   func(f Fault) string { return f.Delay.Duration.String() + " delay of" },
	Trigger: beforeRequest("Delay of"),
	Check: func(f Fault) error {
		if f.Delay.Duration <= 0 || f.Delay.Duration > maxDelay {
			return fmt.Errorf("a delay fault needs a delay above 0 and up to %s, such as 2s", maxDelay)
		}
		return takes("delay")(f)
	},
	Request: &Request{Hits: AnyRequest, Delays: true, Forwards: true, Replies: true},
}

const maxDelay = 10 * time.Minute
