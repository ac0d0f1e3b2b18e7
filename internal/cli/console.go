package cli

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"al.essio.dev/pkg/shellescape"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/run"
)

// console talks to the person who has asked for --hold or --manual.
type console struct {
	say        func(text string)
	kubectl    string
	introduced bool

	input     io.Reader
	listening sync.Once
	awaited   atomic.Pointer[chan struct{}]
	ended     chan struct{}
}

// newConsole falls back on the kubectl among the assets.
func newConsole(say func(string), input io.Reader, assets string) *console {
	c := &console{say: say, input: input, ended: make(chan struct{}), kubectl: "kubectl"}
	if _, err := exec.LookPath(c.kubectl); err != nil && assets != "" {
		c.kubectl = filepath.Join(assets, c.kubectl)
	}
	return c
}

// prompt says a text, and returns a channel that the next Enter closes. The end of the input does so only if asked to.
func (c *console) prompt(text string, orEnd bool) <-chan struct{} {
	enter, done := make(chan struct{}), make(chan struct{})
	c.awaited.Store(&enter)
	c.say(text)
	var ended <-chan struct{}
	if orEnd {
		ended = c.ended
	}
	go func() {
		defer close(done)
		select {
		case <-enter:
		case <-ended:
		}
	}()
	return done
}

// listen reads the input from now on, so that an Enter which nothing has asked for is dropped.
func (c *console) listen() {
	c.listening.Do(func() {
		// A job in the background would otherwise be stopped for reading its terminal.
		signal.Ignore(syscall.SIGTTIN)
		go func() {
			defer close(c.ended)
			for lines := bufio.NewScanner(c.input); lines.Scan(); {
				if enter := c.awaited.Swap(nil); enter != nil {
					close(*enter)
				}
			}
		}()
	})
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
	return c.prompt(strings.Join(append(lines, "Press Enter or Ctrl-C to end it."), "\n"), false)
}

func (c *console) ask(next string) run.Viewer {
	return func(scene run.Scene) <-chan struct{} {
		if !c.introduced {
			c.introduced = true
			c.say(strings.Join(append([]string{"No deadline runs. To look at the cluster:"}, c.looks(scene)...), "\n"))
		}
		return c.prompt("When the controller is done, press Enter to "+next+".", true)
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
