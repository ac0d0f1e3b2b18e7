package chaos

import "slices"

// definitions has a row for each type of fault.
var definitions = []Definition{
	errorFault,
	delayFault,
	cutFault,
	lostReplyFault,
	conflictFault,
	killBeforeFault,
	killAfterFault,
	lookupFault,
	holdWatchFault,
	relistFault,
	staleViewFault,
	closeWatchFault,
	outageFault,
	webhookDownFault,
}

// Definition is all that is particular to one type of fault. It has either a Request or an Arm.
type Definition struct {
	Type Type
	// Words describes a fault or, for one on requests, gives the words that go before the request.
	Words func(Fault) string
	// Trigger begins the title of a finding, and so its ID. The request reads like "update of Secret".
	Trigger func(f Fault, request, kind string) string
	// Check refuses a fault that could not do what it says.
	Check func(Fault) error

	// Request says what becomes of a request that the fault hits.
	Request *Request
	// Arm begins a fault that lasts until it is healed. Heal, if set, acts just before it ends.
	Arm, Heal func(Wire)
	// OnWatches says that it acts on the watches of a kind, and Once that it is over as soon as it is armed.
	OnWatches, Once bool
}

// Request is what a fault does to one request. In the zero value the connection is dropped, and nothing is forwarded.
type Request struct {
	// Hits is the requests that the fault can hit, unless its match names a verb.
	Hits Hits
	// Delays holds the request for Fault.Delay first.
	Delays bool
	// Touches gives the object a new resourceVersion first.
	Touches bool
	// Forwards lets the server have the request, and Replies lets the controller have the server's reply.
	Forwards, Replies bool
	// Fails answers with Fault.Status.
	Fails bool
	// Kills ends the controller. After a forwarded request it does so only if that succeeded.
	Kills bool
}

// Hits is a class of requests, by the noun for one of them.
type Hits string

// The classes of requests. Lookups are gets and lists, those from a cache too, and a fault hits every one.
const (
	AnyRequest Hits = "request"
	Writes     Hits = "write"
	Updates    Hits = "update"
	Lookups    Hits = "lookup"
)

// Wire is what a lasting fault can do to the traffic that it matches.
type Wire interface {
	// HoldEvents keeps watch events back until the fault is healed.
	HoldEvents()
	// FreezeView serves the present state to each cache that is filled until then.
	FreezeView()
	// RefuseConnections drops the open ones, and new ones until then. RefuseWebhookCalls does so for the server's calls.
	RefuseConnections()
	RefuseWebhookCalls()
	// CloseWatches ends the open watches so that they resume, and ExpireWatches so that they must list again.
	CloseWatches()
	ExpireWatches()
}

// Types lists the types of fault.
func Types() (types []Type) {
	for _, d := range definitions {
		types = append(types, d.Type)
	}
	return types
}

// Definition returns the type's row, or the zero one.
func (t Type) Definition() Definition {
	if i := slices.IndexFunc(definitions, func(d Definition) bool { return d.Type == t }); i >= 0 {
		return definitions[i]
	}
	return Definition{}
}

// OnRequest reports whether faults of this type fire on single requests.
func (t Type) OnRequest() bool { return t.Definition().Request != nil }

// Hits returns the requests that faults of this type can hit, or "" for a lasting fault.
func (t Type) Hits() Hits {
	if request := t.Definition().Request; request != nil {
		return request.Hits
	}
	return ""
}

// FailsRequest reports whether the controller sees a fault of this type as an error from a request.
func (t Type) FailsRequest() bool {
	request := t.Definition().Request
	return request != nil && !request.Replies && !request.Kills
}
