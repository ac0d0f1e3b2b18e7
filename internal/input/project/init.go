package project

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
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

	install, samples string
	crds, webhooks   string
	servesWebhooks   bool
	command          []string
	env              map[string]string
	advice           []string
}

// Init reads the project in dir: its install or else, for kubebuilder and operator-sdk, its source. It returns the
// content of a configuration file for that folder, and what the user must still do.
// It writes nothing, and runs nothing of the project's.
func Init(dir string, read InstallReader) (content []byte, advice []string, err error) {
	d := &draft{dir: dir, samples: samplesPath, env: map[string]string{}}
	if err := d.readProject(); err != nil {
		return nil, nil, err
	}
	binary, mainDir := d.readMakefile()
	if pod := d.findInstall(read); d.install != "" {
		d.useInstall(pod, binary)
	} else if err := d.useSource(binary, mainDir); err != nil {
		return nil, nil, err
	}
	if !d.has(d.command[0]) {
		d.advise("Build %s, with `make build`. Reconverge runs it as it is, so build again after each change.", d.command[0])
	}
	return d.render(), d.advice, nil
}

// useSource drafts the file for a project with no install.
func (d *draft) useSource(binary, mainDir string) error {
	program, err := d.readMain(mainDir)
	if err != nil {
		return err
	}
	d.adviseOfOthersCRDs()
	d.findCRDs()
	d.findWebhooks()
	d.checkSamples()
	d.findEnv(program)
	d.command = append([]string{binary}, d.arguments(program)...)
	return nil
}

func (d *draft) readProject() error {
	documents, err := yamltree.ReadFile(d.path("PROJECT"))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(documents) == 0 {
		return nil
	}
	if err != nil {
		return located(err)
	}
	d.resources = items(documents[0].Get("resources"))
	return nil
}

func (d *draft) render() []byte {
	var out strings.Builder
	fmt.Fprintf(&out, "# Settings for `reconverge explore`. Paths are relative to this file.\napiVersion: %s\nkind: %s\n\n", scenario.APIVersion, kind)
	if d.install != "" {
		fmt.Fprintf(&out, "# What the project installs in a cluster. `reconverge doctor` shows what is understood of it.\ninstall: [%s]\n", quoted(d.install))
	}
	if d.crds != "" {
		fmt.Fprintf(&out, "crds: [%s]\n", d.crds)
	}
	fmt.Fprintf(&out, "# The objects to explore with. Add the Secrets and ConfigMaps that they name.\nmanifests: [%s]\n", d.samples)
	if d.webhooks != "" {
		fmt.Fprintf(&out, "webhooks: [%s]\n", d.webhooks)
	}
	if d.install != "" {
		out.WriteString("\n# It stands for the container's command. The container's arguments follow it.\ncommand:\n")
	} else {
		out.WriteString("\n# Each run fills in the words in braces, so that runs do not collide.\ncommand:\n")
	}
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

var plainPath = regexp.MustCompile(`^[\w./-]+$`)

func quoted(path string) string {
	if plainPath.MatchString(path) {
		return path
	}
	return strconv.Quote(path)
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
