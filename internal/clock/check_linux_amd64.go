package clock

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/reconverge/reconverge/internal/proc"
)

// trialLimit is how long the trial may take on a busy machine.
const trialLimit = 20 * time.Second

// Check says why this machine gives no virtual clock. It tries once.
func Check() error { return checked() }

var checked = sync.OnceValue(func() error {
	err := try()
	if errors.Is(err, unix.EPERM) || errors.Is(err, unix.EACCES) {
		return fmt.Errorf("%w; a container needs --cap-add SYS_PTRACE, and kernel.yama.ptrace_scope must be 0 or 1", err)
	}
	return err
})

// try has a descendant sleep for a day, and then tell the year.
func try() error {
	if _, err := ownLayout(); err != nil {
		return err
	}
	// A container's own filter refuses this call whatever it asks for.
	if _, err := unix.PidfdGetfd(-1, 0, 0); !errors.Is(err, unix.EBADF) {
		return fmt.Errorf("pidfd_getfd is refused: %w", err)
	}
	v := newVirtual(time.Date(2099, time.December, 31, 12, 0, 0, 0, time.UTC))
	child, err := proc.Start(proc.Spec{Command: []string{"/bin/sh", "-c", "sleep 86400 && date -u +%Y"}, Env: []string{"PATH=" + os.Getenv("PATH") + ":/usr/bin:/bin"}, Host: v.Host()})
	if err != nil {
		return err
	}
	defer child.Stop(0)
	for until := time.Now().Add(trialLimit); !child.Finished() && time.Now().Before(until); time.Sleep(time.Millisecond) {
		switch sight := v.Look(); {
		case sight.Unfit != nil:
			return sight.Unfit
		case sight.Blocked && sight.NextTimer != never:
			v.Advance(sight.NextTimer)
		}
	}
	if !slices.Contains(strings.Fields(child.Tail()), "2100") {
		return fmt.Errorf("a trial did not wake a sleeping process (%s): %s", child.State(), child.Tail())
	}
	return nil
}
