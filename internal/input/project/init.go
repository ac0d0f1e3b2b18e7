package project

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// draft gathers what Init learns about a project.
type draft struct {
	dir string
	// resources are the APIs that the PROJECT file lists.
	resources []*yamltree.Node

	crds, webhooks string
	servesWebhooks bool
	command        []string
	env            map[string]string
	advice         []string
}

// Init reads the kubebuilder or operator-sdk Go project in dir. It returns the
// content of a configuration file for that folder, and what the user must still do.
// It writes nothing, and runs nothing of the project's.
func Init(dir string) (content []byte, advice []string, err error) {
	d := &draft{dir: dir, env: map[string]string{}}
	if err := d.readProject(); err != nil {
		return nil, nil, err
	}
	binary, mainDir := d.readMakefile()
	program, err := d.readMain(mainDir)
	if err != nil {
		return nil, nil, err
	}
	d.findCRDs()
	d.findWebhooks()
	d.checkSamples()
	d.findEnv(program)
	d.command = append([]string{binary}, d.arguments(program)...)
	if !d.has(binary) {
		d.advise("Build %s, with `make build`. Reconverge runs it as it is, so build again after each change.", binary)
	}
	return d.render(), d.advice, nil
}

func (d *draft) readProject() error {
	documents, err := yamltree.ReadFile(d.path("PROJECT"))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(documents) == 0 {
		return nil
	}
	if e, ok := errors.AsType[*yamltree.Error](err); ok {
		return &scenario.Error{Source: scenario.Source{File: e.File, Line: e.Line}, Err: e.Err}
	}
	if err != nil {
		return err
	}
	d.resources = items(documents[0].Get("resources"))
	return nil
}

func (d *draft) render() []byte {
	var out strings.Builder
	fmt.Fprintf(&out, "# Settings for `reconverge explore`. Paths are relative to this file.\napiVersion: %s\nkind: %s\n\n", scenario.APIVersion, kind)
	if d.crds != "" {
		fmt.Fprintf(&out, "crds: [%s]\n", d.crds)
	}
	fmt.Fprintf(&out, "# The objects to explore with. Add the Secrets and ConfigMaps that they name.\nmanifests: [%s]\n", samplesPath)
	if d.webhooks != "" {
		fmt.Fprintf(&out, "webhooks: [%s]\n", d.webhooks)
	}
	out.WriteString("\n# Each run fills in the words in braces, so that runs do not collide.\ncommand:\n")
	for _, argument := range d.command {
		fmt.Fprintf(&out, "  - %s\n", strconv.Quote(argument))
	}
	if len(d.env) > 0 {
		out.WriteString("env:\n")
	}
	for _, name := range slices.Sorted(maps.Keys(d.env)) {
		fmt.Fprintf(&out, "  %s: %s\n", name, strconv.Quote(d.env[name]))
	}
	out.WriteString("\n# Findings that are by design.\n# accept:\n#   - id: the ID in the report\n#     reason: why this is right\n")
	return []byte(out.String())
}

func (d *draft) advise(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(d.advice, text) {
		d.advice = append(d.advice, text)
	}
}

func (d *draft) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(d.dir, name)
}

func (d *draft) has(name string) bool {
	_, err := os.Stat(d.path(name))
	return err == nil
}

func items(list *yamltree.Node) []*yamltree.Node {
	if list == nil {
		return nil
	}
	return list.Items
}
