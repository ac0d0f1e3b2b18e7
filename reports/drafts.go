package reports

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/reconverge/reconverge/internal/model/result"
)

// Drafts writes to the folder of a report what is wanted before the report. It is safe for concurrent use.
type Drafts struct {
	dir    string
	inputs inputs

	mu      sync.Mutex
	written []string
}

// NewDrafts returns drafts that go to dir, and leave the given files as they are.
func NewDrafts(dir string, inputs []string) *Drafts {
	return &Drafts{dir: dir, inputs: statInputs(inputs)}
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

func (d *Drafts) write(files ...file) error {
	root, err := os.OpenRoot(d.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, f := range files {
		if d.inputs.cover(filepath.Join(d.dir, f.name)) {
			return fmt.Errorf("%s is one of the inputs", f.name)
		}
	}
	d.mu.Lock()
	for _, f := range files {
		d.written = append(d.written, f.name)
	}
	d.mu.Unlock()
	return replaceAll(root, files)
}
