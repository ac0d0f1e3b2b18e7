package kind

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"al.essio.dev/pkg/shellescape"
	kindcluster "sigs.k8s.io/kind/pkg/cluster"
)

const (
	// engineVariable is the one by which kind's own command is told the engine.
	engineVariable = "KIND_EXPERIMENTAL_PROVIDER"
	engineLimit    = time.Minute
)

// Engine is the command of a container engine.
type Engine string

// The engines, in order of preference.
const (
	Docker Engine = "docker"
	Podman Engine = "podman"
)

// FindEngine returns the first engine that answers. kind's own detection
// settles for a Docker client that has no daemon.
func FindEngine(ctx context.Context) (Engine, error) {
	engines := []Engine{Docker, Podman}
	if chosen := Engine(os.Getenv(engineVariable)); slices.Contains(engines, chosen) {
		engines = []Engine{chosen}
	} else if chosen != "" {
		return "", fmt.Errorf("%s is %q: use docker or podman", engineVariable, chosen)
	}
	var reasons []string
	for _, engine := range engines {
		limited, cancel := context.WithTimeout(ctx, engineLimit)
		if len(engines) > 1 && engine == Docker && isPodmansShim(limited) {
			engine = Podman
		}
		_, err := engine.run(limited, "ps", "--quiet")
		cancel()
		if err == nil {
			return engine, nil
		}
		reasons = append(reasons, err.Error())
	}
	return "", fmt.Errorf("kind needs Docker or podman, and none answers:\n  %s", strings.Join(slices.Compact(reasons), "\n  "))
}

// isPodmansShim reports whether the command docker runs podman, which kind has to drive differently.
func isPodmansShim(ctx context.Context) bool {
	version, _ := Docker.run(ctx, "--version")
	if strings.Contains(strings.ToLower(version), "podman") {
		return true
	}
	// Through a link, podman gives the link's name as its own. Docker writes its name with a capital.
	return strings.HasPrefix(version, "docker version")
}

func (e Engine) provider() *kindcluster.Provider {
	if e == Podman {
		return kindcluster.NewProvider(kindcluster.ProviderWithPodman())
	}
	return kindcluster.NewProvider(kindcluster.ProviderWithDocker())
}

// run returns the output of one of the engine's commands.
func (e Engine) run(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, string(e), args...)
	var stderr bytes.Buffer
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Second
	// A command that must not be cancelled must not hear the terminal's Ctrl-C either.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: ctx.Done() == nil}
	out, err := cmd.Output()
	if err != nil {
		return "", commandError(cmd.Args, err, stderr.String())
	}
	return string(out), nil
}

// restart stops containers at once and starts them again. Pods would fail for a while if a
// node's address changed, so podman, which never hands out the same one, is asked for it.
func (e Engine) restart(ctx context.Context, nodes []string) error {
	const format = `{{range $name, $n := .NetworkSettings.Networks}}{{$name}} {{$n.IPAddress}} {{$n.GlobalIPv6Address}}{{"\n"}}{{end}}`
	commands := [][]string{append([]string{"stop", "-t", "0"}, nodes...)}
	if e == Podman {
		for _, node := range nodes {
			networks, err := e.run(ctx, "container", "inspect", "--format", format, node)
			if err != nil {
				return err
			}
			for line := range strings.Lines(networks) {
				if f := strings.Split(strings.TrimSuffix(line, "\n"), " "); len(f) == 3 && f[1] != "" {
					connect := []string{"network", "connect", "--ip", f[1], f[0], node}
					if f[2] != "" {
						connect = append(connect, "--ip6", f[2])
					}
					commands = append(commands, []string{"network", "disconnect", f[0], node}, connect)
				}
			}
		}
	}
	var failures []error
	for _, command := range append(commands, append([]string{"start"}, nodes...)) {
		_, err := e.run(ctx, command...)
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// removal is a shell command that removes a node for those who do not have kind's command.
func (e Engine) removal(node string) string {
	node = shellescape.Quote(node)
	command := fmt.Sprintf("%s rm --force --volumes %s", e, node)
	if e == Podman { // There kind gives the node a named volume, which --volumes leaves.
		command = fmt.Sprintf("podman kill %[2]s; %[1]s; podman volume prune --force --filter label=%[2]s", command, node)
	}
	return command
}
