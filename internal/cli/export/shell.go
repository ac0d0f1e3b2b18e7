package export

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/reconverge/reconverge/internal/model/scenario"
)

// quote returns words as a line of shell in which they stay text.
func quote(words ...string) string { return shellescape.QuoteCommand(words) }

var unfillable = regexp.MustCompile(`\{(webhookPort|webhookCertDir|external:[^{}]+)\}`)

// commandScript returns the script that becomes the controller. Its argument is the suite's folder.
func commandScript(options Options) (string, error) {
	for _, entry := range options.Env {
		if name, _, ok := strings.Cut(entry, "="); !ok || !identifier.MatchString(name) || name == "KUBECONFIG" {
			return "", errors.New("--env takes NAME=VALUE, for any name but KUBECONFIG")
		}
	}
	var words []string
	for _, word := range slices.Concat(options.Env, options.Command) {
		if found := unfillable.FindString(word); found != "" {
			return "", fmt.Errorf("the command has %s, which nothing fills in under kuttl", found)
		}
		// A server that is told to listen on port 0 takes a free one.
		parts := strings.Split(strings.ReplaceAll(word, "{port}", "0"), "{kubeconfig}")
		for i, part := range parts {
			parts[i] = quote(part)
		}
		words = append(words, strings.Join(parts, `"$KUBECONFIG"`))
	}
	return fmt.Sprintf("# shellcheck shell=sh\ncd %s && exec env %s\n", wayTo(".", options.Dir, `"$1"`), strings.Join(words, " ")), nil
}

func execLine(exec scenario.Exec, suiteDir string) string {
	words := []string{"env"}
	for _, name := range slices.Sorted(maps.Keys(exec.Env)) {
		words = append(words, name+"="+exec.Env[name])
	}
	line := fmt.Sprintf("(cd %s && %s)", wayTo(exec.Dir, suiteDir, `"$suite"`), quote(append(words, exec.Command...)...))
	if exec.IgnoreFailure {
		line += " || true"
	}
	return line
}

// wayTo returns the shell word for a folder. It starts at the suite if both are below the
// working directory, so that a project which holds its suite can be checked out anywhere.
func wayTo(dir, suiteDir, suiteWord string) string {
	here, dir, suiteDir := physical("."), physical(dir), physical(suiteDir)
	below := func(path string) bool {
		relative, err := filepath.Rel(here, path)
		return err == nil && filepath.IsLocal(relative)
	}
	if relative, err := filepath.Rel(suiteDir, dir); err == nil && below(dir) && below(suiteDir) {
		return suiteWord + quote("/"+relative)
	}
	return quote(dir)
}

// physical returns an absolute path without links. Its last parts need not exist.
func physical(path string) string {
	path, _ = filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if filepath.Dir(path) == path {
		return path
	}
	return filepath.Join(physical(filepath.Dir(path)), filepath.Base(path))
}
