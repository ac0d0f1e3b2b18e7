// Package clock gives unmodified processes a virtual clock, on Linux and x86-64, with no root.
//
// Each program that a process or a descendant executes is stopped before its first instruction, and the
// vDSO's clock functions are replaced. After a jump, the system calls whose time is up are ended. Processes are
// traced only for those moments, so a debugger can attach. docs/time.md has the reasons and the limits.
package clock

import (
	"net/netip"
	"time"

	"github.com/reconverge/reconverge/internal/proc"
)

// Clock is the time of some processes. It all but stands still until it is advanced. It is safe for concurrent use.
type Clock interface {
	Now() time.Time
	// Host puts a process and its descendants on the clock, as [proc.Spec.Host].
	Host() proc.Host
	// Look ends the waits that are due, and tells what the processes are doing.
	Look() Sight
	// Advance moves the clock on by a little, while the processes may be at work. No thread wakes before Look.
	Advance(span time.Duration)
	// Jump is Advance for any span, after a Look that found all blocked. The late processes get the new time only with CatchUp.
	Jump(span time.Duration, late ...*proc.Process)
	// CatchUp reports whether any process was late.
	CatchUp() bool
	// Lead has a dial show this clock's time of day until Close.
	Lead(*Dial)
	// Close is called once the processes are gone.
	Close()
}

// Sight is the processes at one moment.
type Sight struct {
	// Blocked says that every thread waits for something, and has done so throughout the look. Only then is the rest known.
	Blocked bool
	// NextTimer is how long it is until the first wait ends by itself.
	NextTimer time.Duration
	Sockets   []Socket
	// Stopped says that a signal has stopped some thread, which counts as blocked.
	Stopped bool
	// Unfit is why some process cannot be kept on the clock, or nil.
	Unfit error
}

// Socket is a TCP socket that listens, connects or is connected; or one that waits for a name server.
type Socket struct {
	Of          *proc.Process
	State       SocketState
	Local, Peer netip.AddrPort
	// Sent counts the bytes that it was given, and Received those that have arrived, whether or not they were read.
	Sent, Received uint64
}

// SocketState says what a socket does.
type SocketState int

// The states.
const (
	Connected SocketState = iota
	Listening
	// Connecting is also that of a socket that waits for a name server.
	Connecting
)
