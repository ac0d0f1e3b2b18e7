package proc

import (
	"bytes"
	"crypto/rand"
	"os"
	"strconv"
	"syscall"
)

// markName is the variable by which a descendant is known after it has lost both its group and its parent.
const markName = "RECONVERGE_PROCESS"

// newMark begins its value with the watchdog's folder, by which that finds all the marks of this program.
func newMark(root string) string { return markName + "=" + root + "/" + rand.Text() }

// killMarked kills the processes that have inherited a mark. Where there is no /proc it finds none.
func killMarked(mark string) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if environment, _ := os.ReadFile("/proc/" + entry.Name() + "/environ"); bytes.Contains(environment, []byte(mark)) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}
