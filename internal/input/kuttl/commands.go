package kuttl

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/google/shlex"
	kuttl "github.com/kudobuilder/kuttl/pkg/apis/testharness/v1beta1"

	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// place is the document that lists commands, and the folder and namespace that they run in.
type place struct {
	document       *yamltree.Node
	dir, namespace string
}

func (r *reader) commands(commands []kuttl.Command, at place) (steps []scenario.Step, err error) {
	for i, command := range commands {
		source := itemSource(at.document, "commands", i)
		if isBackground(command) {
			r.warn(source, "this background command is not run: the controller is the command after --, which alone passes the tap")
			continue
		}
		script, err := shellOf(command, at.namespace)
		if err != nil {
			return nil, source.Errorf("%w", err)
		}
		steps = append(steps, r.exec(script, at, source))
		steps[len(steps)-1].Exec.IgnoreFailure = command.IgnoreFailure
	}
	return steps, nil
}

var endsInBackground = regexp.MustCompile(`^[^\n]*[^&\\]&\s*$`)

// setUpCommands returns the suite's commands that come before the controller, as one that installs its CRDs must,
// and the steps of the rest: those from the first that starts something in the background or waits.
func (r *reader) setUpCommands() (setup []scenario.Exec, steps []scenario.Step, err error) {
	if steps, err = r.commands(r.config.Commands, place{r.document, r.base, "default"}); err != nil {
		return nil, nil, err
	}
	for _, command := range r.config.Commands {
		if isBackground(command) || mayAwaitController(command.Command+command.Script) {
			break
		}
		setup, steps = append(setup, *steps[0].Exec), steps[1:]
	}
	return setup, steps, nil
}

var waits = regexp.MustCompile(`\bwait\s.*`)

func mayAwaitController(script string) bool {
	return slices.ContainsFunc(waits.FindAllString(script, -1), func(wait string) bool { return !strings.Contains(strings.ToLower(wait), "established") })
}

func isBackground(command kuttl.Command) bool {
	return command.Background || endsInBackground.MatchString(command.Script)
}

func (c *conversion) assertCommands(s *step) (steps []scenario.Step, err error) {
	for i, command := range s.assert.Commands {
		source := itemSource(s.assertAt, "commands", i)
		script, err := shellOf(kuttl.Command{Command: command.Command, Script: command.Script, Namespaced: command.Namespaced}, c.namespace())
		if err != nil {
			return nil, source.Errorf("%w", err)
		}
		check := c.exec(script, place{s.assertAt, c.dir, c.namespace()}, source)
		// The name goes into the ID of a finding, so it tells the cases apart.
		check.Name = fmt.Sprintf("assert at %s/%s:%d", c.folderName(), filepath.Base(source.File), source.Line)
		check.Exec.Assert = true
		steps = append(steps, check)
	}
	return steps, nil
}

func (r *reader) exec(script string, at place, source scenario.Source) scenario.Step {
	if bin, _ := filepath.Abs(filepath.Join(r.base, "bin")); isFolder(bin) {
		script = "PATH=" + shellescape.Quote(bin) + ":$PATH\n" + script
	}
	return scenario.Step{
		Name:   fmt.Sprintf("the command at %s:%d", filepath.Base(source.File), source.Line),
		Exec:   &scenario.Exec{Command: []string{"sh", "-c", script}, Dir: at.dir, Env: map[string]string{"NAMESPACE": at.namespace}, Source: source},
		Source: source,
	}
}

const (
	// variableMark encloses the name of a variable while a command is split into words.
	variableMark = "\x00"
	// quoteProbe vanishes in the splitting, unless it stands within quotes of either kind.
	quoteProbe = `''""`
)

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// shellOf returns the script that does what kuttl does with a command. Variables are left to the
// shell, since KUBECONFIG differs from run to run and no other's value should reach a replay file.
func shellOf(command kuttl.Command, namespace string) (string, error) {
	switch {
	case (command.Command == "") == (command.Script == ""):
		return "", errors.New("a command takes either command or script")
	case strings.Contains(command.Command, variableMark):
		return "", errors.New("the command holds a NUL")
	case command.Script != "" && command.Namespaced:
		return "", errors.New("a script cannot be namespaced; use $NAMESPACE")
	case command.Script != "":
		return command.Script, nil
	}
	marked := expandVariables(command.Command, func(name string) string {
		switch {
		case name == "NAMESPACE":
			return namespace
		case variableName.MatchString(name):
			return variableMark + name + quoteProbe + variableMark
		}
		return ""
	})
	words, err := shlex.Split(marked)
	if err != nil || len(words) == 0 {
		return "", errors.New("the command is empty, or has a quote that is not closed")
	}
	if command.Namespaced && !slices.ContainsFunc(words, namespaceFlag.MatchString) {
		words = append(words, "--namespace", namespace)
	}
	for i, word := range words {
		words[i] = shellWord(word)
	}
	return "set -f; exec " + strings.Join(words, " "), nil
}

var namespaceFlag = regexp.MustCompile(`^(-n|--namespace(=|$))`)

// shellWord quotes a word. A variable that was not in quotes may hold several words, or none.
func shellWord(word string) string {
	parts := strings.Split(word, variableMark)
	for i, part := range parts {
		switch name := strings.TrimRight(part, `'"`); {
		case i%2 == 1 && name == part:
			parts[i] = "${" + name + "}"
		case i%2 == 1:
			parts[i] = `"${` + name + `}"`
		case part != "" || word == "":
			parts[i] = shellescape.Quote(part)
		}
	}
	return strings.Join(parts, "")
}

// expandVariables replaces $NAME and ${NAME}, and $$ by $.
func expandVariables(text string, value func(name string) string) string {
	return os.Expand(text, func(name string) string {
		if name == "$" {
			return name
		}
		return value(name)
	})
}
