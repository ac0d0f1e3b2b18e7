package sandbox

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"strings"
	"sync"

	"github.com/reconverge/reconverge/internal/proc"
)

// Check says why this machine gives no sandbox, and how to get one. It tries once.
func Check() error { return checked() }

var checked = sync.OnceValue(func() error {
	if err := try(); err != nil {
		return fmt.Errorf("%w; %s", err, remedy())
	}
	return nil
})

func try() error {
	dir, err := proc.TempDir("sandbox")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	child, s, err := start("", proc.Spec{}, Options{Hostname: "trial", IP: netip.MustParseAddr("198.19.0.1"), Dir: dir})
	if err != nil {
		return err
	}
	defer s.Close()
	if <-child.Done(); child.ExitCode() != 0 {
		return errors.New(child.Tail())
	}
	return nil
}

func remedy() string {
	for _, setting := range []struct{ name, refuses, allows string }{
		{"kernel.apparmor_restrict_unprivileged_userns", "1", "0"},
		{"kernel.unprivileged_userns_clone", "0", "1"},
		{"user.max_user_namespaces", "0", "15000"},
	} {
		value, _ := os.ReadFile("/proc/sys/" + strings.ReplaceAll(setting.name, ".", "/"))
		if strings.TrimSpace(string(value)) == setting.refuses {
			return fmt.Sprintf("to get it, run: sudo sysctl -w %s=%s", setting.name, setting.allows)
		}
	}
	return "to get it, allow user namespaces, as Docker does with --security-opt seccomp=unconfined --security-opt apparmor=unconfined"
}
