package proc

import (
	"errors"

	"golang.org/x/sys/unix"
)

// awaitExit returns once a child has ended. If this program traces it, wait would take any stop for its end.
func awaitExit(pid int) {
	fd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return // A kernel with no such descriptors has no virtual clock, and so nothing is traced.
	}
	defer unix.Close(fd)
	for {
		if _, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, -1); !errors.Is(err, unix.EINTR) {
			return
		}
	}
}
