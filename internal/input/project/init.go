package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/input/yamltree"
)

// draft gathers what [FromSource] learns about a project.
type draft struct {
	dir string
	// resources are the APIs that the PROJECT file lists.
	resources []*yamltree.Node

	crds, webhooks string
	servesWebhooks bool
	env            map[string]string
	advice         []string
}

// FromSource drafts the configuration file of a kubebuilder or operator-sdk project that has no install, and says what the user must still do.
// It writes nothing, and runs nothing of the project's.
func FromSource(dir string) (files []File, advice []string, err error) {
	d := &draft{dir: dir, env: map[string]string{}}
	if err := d.readProject(); err != nil {
		return nil, nil, err
	}
	binary, mainDir := d.readMakefile()
	program, err := d.readMain(mainDir)
	if err != nil {
		return nil, nil, err
	}
	d.adviseOfOthersCRDs()
	d.findCRDs()
	d.findWebhooks()
	d.checkSamples()
	d.findEnv(program)
	command := append([]string{binary}, d.arguments(program)...)
	if !d.has(binary) {
		d.advise("Build %s, with `make build`. Reconverge runs it as it is, so build again after each change.", binary)
	}
	config := Config{CRDs: strings.Fields(d.crds), Manifests: []string{samplesPath}, Webhooks: strings.Fields(d.webhooks), Command: command, Env: d.env}
	return Files(config, nil, nil), d.advice, nil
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
