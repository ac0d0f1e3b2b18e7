package proc

import (
	"context"
	"io"
	"os/exec"
	"syscall"
)

// Run runs a command that has streams of its own, until it or ctx ends. It does not wait for the end of stdin, which may be nil.
func Run(ctx context.Context, cmd *exec.Cmd, stdin io.Reader) error {
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, drainLimit
	if stdin != nil {
		pipe, err := cmd.StdinPipe()
		if err != nil {
			return err
		}
		go func() {
			_, _ = io.Copy(pipe, stdin) // The command need not read it.
			pipe.Close()
		}()
	}
	dog, _, err := startWatched(cmd, false)
	if err != nil {
		return err
	}
	killGroup := func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	defer dog.forget(cmd.Process.Pid)
	defer killGroup()
	defer context.AfterFunc(ctx, killGroup)()
	return cmd.Wait()
}
