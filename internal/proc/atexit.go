package proc

import (
	"os"
	"os/exec"
	"syscall"
)

// atExitScript keeps descriptor 3 from the command, whose daemons would hold up the watchdog.
const atExitScript = `trap '' HUP INT TERM; read -r _; "$@" 3>&-`

// AtExit has a command run if this program ends, or calls Cleanup, before
// cancel is called. It runs with the present environment and folder, after the
// processes are killed and before the temporary folders are removed. It is a
// last resort: nobody hears of its failure.
func AtExit(command ...string) (cancel func()) {
	watchdogMu.Lock()
	defer watchdogMu.Unlock()
	dog, err := currentWatchdog()
	if err != nil {
		return func() {}
	}
	cmd := exec.Command("/bin/sh", append([]string{"-c", atExitScript, "reconverge-at-exit"}, command...)...)
	cmd.Stdin, cmd.ExtraFiles = dog.cue, []*os.File{dog.busy}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return func() {}
	}
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		_ = cmd.Wait()
	}()
	return func() {
		_ = cmd.Process.Kill()
		<-gone
	}
}
