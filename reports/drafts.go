package reports

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reconverge/reconverge/internal/model/result"
)

// Drafts writes to the folder of a report what is wanted before the report. It is safe for concurrent use.
type Drafts struct {
	dir    string
	inputs inputs

	mu      sync.Mutex
	written []string
	own     *ledger
}

// NewDrafts returns drafts that go to dir, and leave the given files as they are.
func NewDrafts(dir string, inputs []string) *Drafts {
	return &Drafts{dir: dir, inputs: statInputs(inputs), own: &ledger{sums: map[string]sets.Set[string]{}}}
}

// Claim reads which of the folder's files are ours. It finds out now, and not after the last run, if the report cannot go there.
func (d *Drafts) Claim() error {
	if err := os.MkdirAll(d.dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(d.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	d.own = readLedger(root)
	if err := checkFree(root, d.own, d.inputs); err != nil {
		return err
	}
	probe, err := os.CreateTemp(d.dir, ".probe")
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// Written lists the files so far, for the report's Drafts.
func (d *Drafts) Written() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.written)
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// KeepRun writes the log and the end state of a run, and returns their folder.
func (d *Drafts) KeepRun(id string, evidence result.Evidence) (folder string, err error) {
	name, sum := notInName.ReplaceAllString(strings.ToLower(id), "-"), sha256.Sum256([]byte(id))
	folder = fmt.Sprintf("runs/%s-%x", strings.Trim(name[:min(len(name), 100)], "-"), sum[:4])
	if err := d.write(file{path.Join(folder, logFile), renderLog(evidence.Events)}, file{path.Join(folder, stateFile), evidence.State}); err != nil {
		return "", err
	}
	return folder, nil
}

// Add writes a further file, by its path in the folder.
func (d *Drafts) Add(name string, content []byte) error { return d.write(file{name, content}) }

func (d *Drafts) write(files ...file) error {
	root, err := os.OpenRoot(d.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, f := range files {
		if d.inputs.cover(filepath.Join(d.dir, f.name)) || d.own.isForeign(root, f.name) {
			return fmt.Errorf("%s is a file of yours", f.name)
		}
	}
	for _, f := range files {
		// One that takes the place of an earlier invocation's must not leave a gap when drafts are removed.
		if !d.own.owns(root, f.name) {
			d.written = append(d.written, f.name)
		}
	}
	return replaceAll(root, files, func() error { return d.own.announce(root, files) })
}
