//go:build !linux

package sandbox

import (
	"errors"
	"net"

	"github.com/reconverge/reconverge/internal/proc"
)

var errNotLinux = errors.New("it needs Linux, so run Reconverge in a Linux container or VM to get it")

// Sandbox exists only on Linux.
type Sandbox struct{}

// Check says why this machine gives no sandbox.
func Check() error { return errNotLinux }

// Start fails.
func Start(proc.Spec, Options) (*proc.Process, *Sandbox, error) { return nil, nil, errNotLinux }

// Dial fails.
func (*Sandbox) Dial(int) (net.Conn, error) { return nil, errNotLinux }

// Close does nothing.
func (*Sandbox) Close() {}
