package envtest

import (
	"fmt"
	"syscall"
)

// An API server opens a connection to etcd for each of its kinds, and a watch keeps an old one open beside that.
const (
	descriptorsPerServer = 160
	descriptorsBesides   = 64
)

// checkDescriptors refuses to start a server whose etcd could not accept its connections. That would show only as timeouts.
func checkDescriptors(servers int64) error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return err
	}
	needed := uint64(descriptorsBesides + descriptorsPerServer*servers)
	switch {
	case limit.Cur >= needed:
		return nil
	case servers == 1:
		return fmt.Errorf("too few file descriptors: the limit of open files is %d, and an API server needs %d; raise it with ulimit -n", limit.Cur, needed)
	}
	return fmt.Errorf("too few file descriptors: the limit of open files is %d, and %d API servers need %d; raise it with ulimit -n, or lower --jobs",
		limit.Cur, servers, needed)
}
