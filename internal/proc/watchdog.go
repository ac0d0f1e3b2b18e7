package proc

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
)

// watchdogScript keeps a list of process groups. Its input ends when this
// program does, however that comes about. Closing 3 sets off the commands of
// AtExit, and 4 ends when they have. Removal is tried again because a dying
// process may still create a file, and may have left a folder read-only.
const watchdogScript = `
trap '' HUP INT TERM
groups=' '
while read -r verb id; do
	case $verb in
	watch) groups="$groups$id " ;;
	forget) groups="${groups%% $id *} ${groups#* $id }" ;;
	esac
done
for id in $groups; do kill -s KILL -- "-$id"; done
for file in $(grep -lsF "` + markName + `=$1/" /proc/[0-9]*/environ); do
	id=${file#/proc/}
	kill -s KILL "${id%/*}"
done
exec 3>&-
read -r _ <&4
rm -rf -- "$1" || { sleep 1; chmod -R u+rwx "$1"; rm -rf -- "$1"; }
`

// maxTempParent leaves room for etcd's socket, whose whole path may be about 100 bytes long.
const maxTempParent = 56

type watchdog struct {
	cmd   *exec.Cmd
	input io.WriteCloser
	root  string
	// A command of AtExit waits for the end of cue, and holds busy open until it is done.
	cue, busy *os.File
}

var (
	watchdogMu sync.Mutex
	current    *watchdog
)

// currentWatchdog starts one if need be. The caller holds watchdogMu.
func currentWatchdog() (*watchdog, error) {
	if current != nil {
		return current, nil
	}
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	if len(parent) > maxTempParent {
		parent = "/tmp"
	}
	root, err := os.MkdirTemp(parent, "reconverge-")
	if err != nil {
		return nil, err
	}
	dog := &watchdog{root: root}
	if err := dog.start(); err != nil {
		dog.release()
		os.Remove(root)
		return nil, fmt.Errorf("start the watchdog: %w", err)
	}
	current = dog
	return current, nil
}

func (w *watchdog) start() (err error) {
	var giveCue, awaitBusy *os.File
	if w.cue, giveCue, err = os.Pipe(); err != nil {
		return err
	}
	defer giveCue.Close()
	if awaitBusy, w.busy, err = os.Pipe(); err != nil {
		return err
	}
	defer awaitBusy.Close()

	w.cmd = exec.Command("/bin/sh", "-c", watchdogScript, "reconverge-watchdog", w.root)
	w.cmd.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	w.cmd.ExtraFiles = []*os.File{giveCue, awaitBusy}
	w.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if w.input, err = w.cmd.StdinPipe(); err != nil {
		return err
	}
	return w.cmd.Start()
}

func (w *watchdog) release() {
	w.cue.Close()
	w.busy.Close()
}

func startWatched(cmd *exec.Cmd, marked bool) (dog *watchdog, mark string, err error) {
	watchdogMu.Lock()
	defer watchdogMu.Unlock()
	if dog, err = currentWatchdog(); err != nil {
		return nil, "", err
	}
	if marked {
		mark = newMark(dog.root)
		cmd.Env = append(cmd.Env, mark)
	}
	if err := cmd.Start(); err != nil {
		return nil, "", err
	}
	fmt.Fprintln(dog.input, "watch", cmd.Process.Pid)
	return dog, mark, nil
}

func (w *watchdog) forget(group int) { fmt.Fprintln(w.input, "forget", group) }

// TempDir makes a private folder that is removed when this program ends, if not before.
func TempDir(prefix string) (string, error) {
	watchdogMu.Lock()
	defer watchdogMu.Unlock()
	dog, err := currentWatchdog()
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(dog.root, prefix)
}

// Cleanup kills every process, runs the commands of AtExit and removes every temporary folder now.
func Cleanup() {
	watchdogMu.Lock()
	defer watchdogMu.Unlock()
	if current != nil {
		current.input.Close()
		current.release()
		_ = current.cmd.Wait()
		current = nil
	}
}
