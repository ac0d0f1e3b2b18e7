package inside

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

func init() {
	var err error
	switch {
	case len(os.Args) == 0:
		return
	case os.Args[0] == SetUp:
		err = setUp()
	case os.Args[0] == maker:
		err = makeSockets()
	default:
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(127)
	}
	os.Exit(0)
}

// setUp ends in an exec, so that the command has this process's ID, signals and exit status.
func setUp() error {
	var plan Plan
	input := os.NewFile(planFD, "plan")
	syscall.CloseOnExec(planFD)
	syscall.CloseOnExec(socketsFD)
	if err := json.NewDecoder(input).Decode(&plan); err != nil {
		return fmt.Errorf("read the plan: %w", err)
	}
	if err := unix.Sethostname([]byte(plan.Hostname)); err != nil {
		return fmt.Errorf("set the host name: %w", err)
	}
	// As container runtimes do. Where /proc/sys is read-only, low ports stay closed.
	_ = os.WriteFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("0"), 0)
	if err := buildRoot(plan.Root, plan.Mounts); err != nil {
		return err
	}
	if err := startMaker(); err != nil {
		return fmt.Errorf("start the maker of sockets: %w", err)
	}
	if err := enterRoot(plan.Root); err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, input); err != nil || plan.Program == "" {
		return err
	}
	// Capabilities belong to a thread, and init stays on one.
	if err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0); err != nil {
		return fmt.Errorf("drop the capabilities: %w", err)
	}
	return fmt.Errorf("run %s: %w", plan.Program, syscall.Exec(plan.Program, os.Args[1:], os.Environ()))
}

// startMaker makes it the harness's child and gives it a group of its own, so that it is neither paused nor metered with the command.
func startMaker() error {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	_, err = syscall.ForkExec("/proc/self/exe", []string{maker}, &syscall.ProcAttr{
		Files: []uintptr{null.Fd(), null.Fd(), null.Fd(), null.Fd(), socketsFD},
		Sys:   &syscall.SysProcAttr{Cloneflags: unix.CLONE_PARENT, Setpgid: true},
	})
	syscall.Close(socketsFD)
	return err
}

// makeSockets ends when the harness closes its end, or dies.
func makeSockets() error {
	harness := os.NewFile(socketsFD, "harness")
	if _, err := harness.WriteString(strconv.Itoa(os.Getpid())); err != nil {
		return err
	}
	for request := make([]byte, 3); ; {
		if _, err := io.ReadFull(harness, request); err != nil {
			return nil
		}
		fd, err := unix.Socket(int(request[0]), int(request[1]), int(request[2]))
		if err != nil {
			_, err = harness.WriteString(err.Error())
		} else {
			err = unix.Sendmsg(socketsFD, []byte{0}, unix.UnixRights(fd), nil, 0)
			unix.Close(fd)
		}
		if err != nil {
			return err
		}
	}
}
