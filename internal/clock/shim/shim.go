// Package shim is the first program of a process on the virtual clock. Any program that links it can be started as
// that. It imports little, so that it takes over before the other packages are initialised.
package shim

// Name is the argv[0] under which a program acts as the shim. Then come the number of a socket, over which it hands
// back the listener of its seccomp filter; the file to execute; and that one's own argv.
const Name = "reconverge-clock"
