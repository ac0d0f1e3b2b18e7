package project

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// Load reads a configuration file strictly. The paths in the result, that of the
// program included, work from the current directory. Any error is a [*scenario.Error].
func Load(path string) (*Config, error) {
	c, err := load(path)
	if err != nil {
		return nil, located(err)
	}
	return c, nil
}

func located(err error) error {
	if e, ok := errors.AsType[*yamltree.Error](err); ok {
		return &scenario.Error{Source: scenario.Source{File: e.File, Line: e.Line}, Err: e.Err}
	}
	return err
}

// parse returns the one document of a configuration file.
func parse(path string, content []byte) (*yamltree.Node, error) {
	documents, err := yamltree.Parse(path, content)
	switch {
	case err != nil:
		return nil, err
	case len(documents) == 0:
		return nil, yamltree.FileError(path, errors.New("the file is empty; `reconverge init` drafts one"))
	case len(documents) > 1:
		return nil, documents[1].Errorf("the file must hold one document")
	}
	root := documents[0]
	switch {
	case root.Kind != yamltree.Map:
		return nil, wrongShape(root, "the configuration", "a map")
	case root.Str("kind") != "":
		// A file of another kind should be told so, and not about its fields.
		return root, oneOf(new(string), kind)(root.Get("kind"), "kind")
	}
	return root, nil
}

func load(path string) (*Config, error) {
	content, err := yamltree.ReadBytes(path)
	if err != nil {
		return nil, err
	}
	root, err := parse(path, content)
	if err != nil {
		return nil, err
	}
	c := &Config{}
	known := map[string]reader{
		"apiVersion":         oneOf(&c.APIVersion, scenario.APIVersion),
		"kind":               oneOf(&c.Kind, kind),
		"install":            paths(&c.Install),
		"values":             paths(&c.Values),
		"set":                c.readSet,
		"crds":               paths(&c.CRDs),
		"manifests":          paths(&c.Manifests),
		"updates":            paths(&c.Updates),
		"alternatives":       paths(&c.Alternatives),
		"given":              paths(&c.Given),
		"webhooks":           paths(&c.Webhooks),
		"command":            c.readCommand,
		"env":                c.readEnv,
		"upgradeFrom":        c.readUpgradeFrom,
		"upgradeFromInstall": paths(&c.UpgradeFromInstall),
		"edits":              each(c.readEdit),
		"workloads":          oneOf(&c.Workloads, string(scenario.WorkloadsReal), string(scenario.WorkloadsReady), string(scenario.WorkloadsManual)),
		"within":             duration(&c.Within.Duration),
		"clock":              oneOf(&c.Clock, string(result.VirtualClock), string(result.RealClock)),
		"kubernetesVersion":  kubernetesVersion(&c.KubernetesVersion),
		"selfContained":      truth(&c.SelfContained),
		"cold":               truth(&c.Cold),
		"keepLogs":           truth(&c.KeepLogs),
		"jobs":               count(&c.Jobs),
		"ignore":             each(c.readIgnore),
		"rules":              c.readRules,
		"healthy":            conditions(&c.Healthy),
		"final":              conditions(&c.Final),
		"minCoverage":        percent(&c.MinCoverage),
		"accept":             each(c.readAccepted),
	}
	for _, name := range surroundings {
		known[name] = func(*yamltree.Node, string) error { return nil }
	}
	if err = fields(known)(root, "the configuration"); err == nil {
		err = c.readSurroundings(root)
	}
	if err == nil && (c.APIVersion == "" || c.Kind == "") {
		err = root.Errorf("the file needs apiVersion: %s and kind: %s", scenario.APIVersion, kind)
	}
	return c, err
}

// paths takes one path or a list of them.
func paths(target *[]string) reader {
	one := func(n *yamltree.Node, name string) error {
		if n.Str() == "" {
			return n.Errorf("%s must be a path", name)
		}
		path := besideFile(n, n.Text)
		if _, err := os.Stat(path); err != nil {
			return n.Errorf("%s: %w", path, errors.Unwrap(err))
		}
		*target = append(*target, path)
		return nil
	}
	return func(n *yamltree.Node, name string) error {
		if n.Kind == yamltree.List {
			return each(one)(n, name)
		}
		return one(n, name)
	}
}

func besideFile(n *yamltree.Node, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(n.File), path)
}

func (c *Config) readCommand(n *yamltree.Node, name string) error {
	err := each(func(item *yamltree.Node, name string) error {
		c.Command = append(c.Command, "")
		return text(&c.Command[len(c.Command)-1])(item, name)
	})(n, name)
	switch {
	case err != nil:
		return err
	case len(c.Command) == 0 || c.Command[0] == "":
		return n.Errorf("command must start with the program to run")
	}
	locateProgram(n, c.Command)
	return nil
}

func (c *Config) readUpgradeFrom(n *yamltree.Node, name string) error {
	program := []string{""}
	err := text(&program[0])(n, name)
	locateProgram(n, program)
	c.UpgradeFrom = program[0]
	return err
}

// locateProgram makes a command work from the current directory, if its program is a path.
func locateProgram(n *yamltree.Node, command []string) {
	if len(command) == 0 || !strings.Contains(command[0], "/") {
		return
	}
	// Without a slash the program would be looked for on PATH.
	if command[0] = besideFile(n, command[0]); !strings.Contains(command[0], "/") {
		command[0] = "./" + command[0]
	}
}

func (c *Config) readEnv(n *yamltree.Node, name string) error {
	for _, field := range n.Fields {
		if field.Name == "" || strings.Contains(field.Name, "=") {
			return field.Key.Errorf("a name in env must not be empty or hold =")
		}
	}
	return texts(&c.Env)(n, name)
}

func (c *Config) readAccepted(n *yamltree.Node, name string) error {
	var a Accepted
	switch err := fields(map[string]reader{"id": text(&a.ID), "reason": text(&a.Reason)})(n, name); {
	case err != nil:
		return err
	case a.ID == "":
		return n.Errorf("an accepted finding needs the id that the report gives it")
	case strings.TrimSpace(a.Reason) == "":
		return n.Errorf("finding %q needs a reason why it is accepted", a.ID)
	case slices.ContainsFunc(c.Accept, func(other Accepted) bool { return other.ID == a.ID }):
		return n.Errorf("finding %q is accepted twice", a.ID)
	}
	c.Accept = append(c.Accept, a)
	return nil
}
