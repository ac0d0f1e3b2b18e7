package chaos

// Cut drops the connection and does not forward the request.
const Cut Type = "cut"

var cutFault = Definition{
	Type:    Cut,
	Words:   always("cut connection on"),
	Trigger: beforeRequest("Error on"),
	Check:   takes(),
	Request: &Request{Hits: AnyRequest},
}
