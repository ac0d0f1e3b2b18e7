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

// Write puts the reports and the files of their findings in dir, and removes
// the files that only the previous report there named.
//
// A replay file whose path holds one of r.Inputs gets another name, and the
// finding's Replay is changed to match: call Write before Print.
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

	inputs := statInputs(r.Inputs)
	for _, name := range []string{jsonFile, junitFile, htmlFile, summaryFile} {
		if inputs.names(filepath.Join(dir, name)) {
			return fmt.Errorf("%s there is one of the inputs; choose another folder", name)
		}
	}
	attachments := placeAttachments(root, r, inputs)
	stale := staleFiles(root, r, inputs)
	rendered, err := render(r, dir)
	if err != nil {
		return err
	}
	if err := replaceAll(root, append(attachments, rendered...)); err != nil {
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
func replaceAll(root *os.Root, files []file) error {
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
	for i, f := range files {
		if err := root.Rename(drafts[i], f.name); err != nil {
			return err
		}
	}
	return nil
}
