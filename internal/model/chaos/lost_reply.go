package chaos

// LostReply forwards the request, then drops the connection in place of the reply.
const LostReply Type = "lostReply"

var lostReplyFault = Definition{
	Type:    LostReply,
	Words:   always("lost reply to"),
	Trigger: beforeRequest("Lost reply to"),
	Check:   takes(),
	Request: &Request{Hits: Writes, Forwards: true},
}
