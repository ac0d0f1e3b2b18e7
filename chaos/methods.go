// Package chaos is the vocabulary of faults. A fault fires on a matched event,
// never by chance, so that a run can be replayed.
package chaos

import (
	"github.com/reconverge/reconverge/internal/input/convert"
	model "github.com/reconverge/reconverge/internal/model/chaos"
)

// OnRequest reports whether faults of this type fire on single requests.
func (t Type) OnRequest() bool { return model.Type(t).OnRequest() }

// Validate reports the first thing that makes the fault meaningless or unable to fire.
func (f Fault) Validate() error { return convert.To[model.Fault](f).Validate() }

// String is a short phrase, such as "500 on update of APIKey/status, 2nd time".
func (f Fault) String() string { return convert.To[model.Fault](f).String() }

// Effect is the words that go before a request that the fault hits, such as "500 on" or "kill after".
func (f Fault) Effect() string { return convert.To[model.Fault](f).Effect() }
