package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/subject/sandbox/inside"
)

// Sandbox is the harness's side of one process's namespaces.
type Sandbox struct {
	Options
	sockets *sockets
	names   names
	// life ends when the sandbox closes, and takes its connections along.
	life    context.Context
	end     context.CancelFunc
	serving sync.WaitGroup
}

// Start starts a process in a sandbox of its own. The caller closes that once the process is gone.
func Start(spec proc.Spec, options Options) (*proc.Process, *Sandbox, error) {
	program, err := exec.LookPath(spec.Command[0])
	if err != nil {
		return nil, nil, err
	}
	return start(program, spec, options)
}

func start(program string, spec proc.Spec, options Options) (*proc.Process, *Sandbox, error) {
	plan, err := planFor(program, options)
	if err != nil {
		return nil, nil, err
	}
	theirPlan, ourPlan, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer ourPlan.Close() // This lets the program begin.
	sockets, theirSockets, err := newSockets()
	if err != nil {
		theirPlan.Close()
		return nil, nil, err
	}
	s := &Sandbox{Options: options, sockets: sockets}
	s.life, s.end = context.WithCancel(context.Background())

	spec.Command = append([]string{"/proc/self/exe"}, spec.Command...)
	spec.Adjust = func(cmd *exec.Cmd) {
		cmd.Args[0], cmd.ExtraFiles = inside.SetUp, []*os.File{theirPlan, theirSockets}
		unshare(cmd.SysProcAttr)
	}
	child, err := proc.Start(spec)
	theirPlan.Close()
	theirSockets.Close()
	if err != nil {
		s.Close()
		return nil, nil, fmt.Errorf("make the namespaces: %w", cmp.Or(errors.Unwrap(err), err))
	}
	if err = errors.Join(json.NewEncoder(ourPlan).Encode(plan), sockets.await()); err != nil {
		<-child.Done()
		err = fmt.Errorf("set up the sandbox (%s): %s", child.State(), child.Tail())
	} else if err = s.connect(); err != nil {
		child.Stop(0)
		err = fmt.Errorf("set up the sandbox's network: %w", err)
	}
	if err != nil {
		s.Close()
		return nil, nil, err
	}
	return child, s, nil
}

// Close drops the sandbox's connections, and ends the maker of its sockets.
func (s *Sandbox) Close() {
	s.end()
	s.serving.Wait()
	s.sockets.close()
}

// unshare leaves the user the same inside, and lends the set-up what it needs.
func unshare(attr *syscall.SysProcAttr) {
	attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWUTS
	attr.UidMappings, attr.GidMappings = sameIDs("uid_map", os.Geteuid()), sameIDs("gid_map", os.Getegid())
	attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_SYS_CHROOT, unix.CAP_NET_ADMIN, unix.CAP_NET_RAW}
}

// sameIDs maps a user to itself. Root gets all IDs, or it would lose its way into other users' folders.
func sameIDs(file string, own int) (all []syscall.SysProcIDMap) {
	table, err := os.ReadFile("/proc/self/" + file)
	if err != nil || os.Geteuid() != 0 {
		return []syscall.SysProcIDMap{{ContainerID: own, HostID: own, Size: 1}}
	}
	for row := range strings.Lines(string(table)) {
		var first, outside, count int
		if _, err := fmt.Sscan(row, &first, &outside, &count); err == nil {
			all = append(all, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: count})
		}
	}
	return all
}
