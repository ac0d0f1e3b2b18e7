package cli

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"al.essio.dev/pkg/shellescape"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/run"
)

// console talks to the person who has asked for --hold or --manual.
type console struct {
	say        func(text string)
	input      *bufio.Reader
	kubectl    string
	introduced bool
}

// newConsole falls back on the kubectl among the assets.
func newConsole(say func(string), input io.Reader, assets string) *console {
	c := &console{say: say, input: bufio.NewReader(input), kubectl: "kubectl"}
	if _, err := exec.LookPath(c.kubectl); err != nil && assets != "" {
		c.kubectl = filepath.Join(assets, c.kubectl)
	}
	return c
}

// enter returns a channel that Enter closes. The end of the input does so only if asked to.
func (c *console) enter(orEnd bool) <-chan struct{} {
	// A job in the background would otherwise be stopped for reading its terminal.
	signal.Ignore(syscall.SIGTTIN)
	pressed := make(chan struct{})
	go func() {
		if _, err := c.input.ReadString('\n'); err == nil || orEnd {
			close(pressed)
		}
	}()
	return pressed
}

func (c *console) hold(held campaign.Held) <-chan struct{} {
	lines := []string{"Holding at the failure. No deadline runs.", "  Kubeconfig: " + held.Kubeconfig}
	for _, id := range held.Processes {
		lines = append(lines, fmt.Sprintf("  Controller: PID %d", id))
	}
	lines = append(lines, "Paste into another terminal:")
	if key := held.Object; key.Kind != "" {
		args := []string{resourceName(key.GroupKind())}
		if key.Name != "" && !strings.Contains(key.Name, "*") {
			args = append(args, key.Name)
		}
		if key.Namespace != "" {
			args = append(args, "-n", key.Namespace)
		}
		lines = append(lines, c.get(held.Scene, append(args, "-o", "yaml")...))
	}
	lines = append(lines, c.looks(held.Scene)...)
	for _, id := range held.Processes {
		lines = append(lines, fmt.Sprintf("  dlv attach %d", id))
	}
	c.say(strings.Join(append(lines, "Press Enter or Ctrl-C to end it."), "\n"))
	return c.enter(false)
}

func (c *console) ask(next string) run.Viewer {
	return func(scene run.Scene) <-chan struct{} {
		if !c.introduced {
			c.introduced = true
			c.say(strings.Join(append([]string{"No deadline runs. To look at the cluster:"}, c.looks(scene)...), "\n"))
		}
		c.say("When the controller is done, press Enter to " + next + ".")
		return c.enter(true)
	}
}

func (c *console) looks(scene run.Scene) (lines []string) {
	var kinds []string
	for _, kind := range scene.Kinds {
		kinds = append(kinds, resourceName(kind))
	}
	if len(kinds) > 0 {
		lines = append(lines, c.get(scene, strings.Join(kinds, ","), "-A"))
	}
	return append(lines, c.get(scene, "events", "-A"))
}

func (c *console) get(scene run.Scene, args ...string) string {
	return "  " + shellescape.QuoteCommand(append([]string{c.kubectl, "--kubeconfig", scene.Kubeconfig, "get"}, args...))
}

func resourceName(kind schema.GroupKind) string { return strings.ToLower(kind.String()) }
