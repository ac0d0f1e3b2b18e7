// Package reports turns the result of an invocation into terminal output,
// report.json, junit.xml, report.html and summary.md.
package reports

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/reconverge/reconverge/internal/model/result"
)

const (
	jsonFile    = "report.json"
	junitFile   = "junit.xml"
	htmlFile    = "report.html"
	summaryFile = "summary.md"
	coverFile   = "cover.out"
	logFile     = "log.txt"
	stateFile   = "state.yaml"
)

type file struct {
	name    string
	content []byte
}

// Write puts the reports and the files of their findings in dir. It removes the
// files of an earlier finding only if r has made all of that finding's runs again.
//
// It changes no file that it did not write. A finding's file whose path is taken gets
// another name, and the finding is changed to match: call Write before Print.
func Write(dir string, r *result.Report) error {
	if err := write(dir, r); err != nil {
		return fmt.Errorf("cannot write the reports to %s: %w", dir, err)
	}
	return nil
}

func write(dir string, r *result.Report) error {
	if err := checkPaths(r); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()

	inputs, own := statInputs(r.Inputs), readLedger(root)
	if err := checkFree(root, own, inputs); err != nil {
		return err
	}
	isTaken := func(name string) bool { return own.isForeign(root, name) || inputs.cover(filepath.Join(dir, name)) }
	if r.Code != nil && isTaken(coverFile) {
		r.Code.Profile = nil
		r.Warnings = append(r.Warnings, "The coverage profile was not written: "+coverFile+" is a file of yours.")
	}
	attachments := placeAttachments(root, r, isTaken)
	stale := slices.DeleteFunc(staleFiles(root, r), func(name string) bool {
		return !own.owns(root, name) || isTaken(name)
	})
	rendered, err := render(r, dir)
	if err != nil {
		return err
	}
	files := append(attachments, rendered...)
	if err := replaceAll(root, files, func() error { return own.announce(root, files) }); err != nil {
		return err
	}
	for _, name := range stale {
		if err := root.Remove(name); err != nil {
			return err
		}
		if base := path.Base(name); base == logFile || base == stateFile {
			_ = root.Remove(path.Dir(name)) // It fails while the folder holds anything.
		}
	}
	return own.compact(root)
}

// checkFree refuses a folder in which something of the user's has the name of a report.
func checkFree(root *os.Root, own *ledger, inputs inputs) error {
	for _, name := range []string{jsonFile, junitFile, htmlFile, summaryFile} {
		switch {
		case inputs.names(filepath.Join(root.Name(), name)):
			return fmt.Errorf("%s there is one of the inputs; choose another folder", name)
		case own.isForeign(root, name):
			return fmt.Errorf("%s there is not as Reconverge wrote it; move it, or choose another folder", name)
		}
	}
	for _, name := range []string{"replays", "findings"} {
		if info, err := root.Stat(name); !errors.Is(err, fs.ErrNotExist) && (err != nil || !info.IsDir()) {
			return fmt.Errorf("%s there is no folder of its own; move it, or choose another folder", name)
		}
	}
	return nil
}

// render puts report.json last, so that whoever sees the new one finds the other files in place.
func render(r *result.Report, dir string) ([]file, error) {
	page, pageErr := renderHTML(r, dir)
	junit, junitErr := renderJUnit(r, dir)
	data, jsonErr := renderJSON(*r, dir)
	files := []file{{htmlFile, page}, {junitFile, junit}, {summaryFile, Markdown(r, dir)}}
	if r.Code != nil && len(r.Code.Profile) > 0 {
		files = append(files, file{coverFile, r.Code.Profile})
	}
	return append(files, file{jsonFile, data}), errors.Join(pageErr, junitErr, jsonErr)
}

func renderJSON(r result.Report, dir string) ([]byte, error) {
	r.APIVersion = result.APIVersion
	r.Findings = append([]result.Finding{}, r.Findings...)
	r.Runs, r.LeftOut = append([]result.Run{}, r.Runs...), slices.Clone(r.LeftOut)
	for _, runs := range [][]result.Run{r.Runs, r.LeftOut} {
		for i := range runs {
			runs[i].Command = runCommand(&r, runs[i], dir)
		}
	}
	data, err := json.MarshalIndent(r, "", "  ")
	return append(data, '\n'), err
}

// replaceAll writes every file before it renames any, so that a full disk leaves the previous report whole.
// It calls ready between the two.
func replaceAll(root *os.Root, files []file, ready func() error) error {
	drafts := make([]string, len(files))
	for i, f := range files {
		folder := filepath.Dir(f.name)
		if err := root.MkdirAll(folder, 0o755); err != nil {
			return err
		}
		drafts[i] = filepath.Join(folder, ".reconverge-"+rand.Text())
		defer func() { _ = root.Remove(drafts[i]) }() // Once renamed, it is gone already.
		if err := root.WriteFile(drafts[i], f.content, 0o644); err != nil {
			if onDraft, ok := errors.AsType[*fs.PathError](err); ok {
				err = onDraft.Err
			}
			return fmt.Errorf("%s: %w", f.name, err)
		}
	}
	if err := ready(); err != nil {
		return err
	}
	for i, f := range files {
		if err := root.Rename(drafts[i], f.name); err != nil {
			return err
		}
	}
	return nil
}
