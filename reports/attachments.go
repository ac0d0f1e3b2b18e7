package reports

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reconverge/reconverge/internal/model/result"
)

// attachment is a file that a finding names: its replay file, its log or its end state.
type attachment struct {
	finding *result.Finding
	path    *string
	// content is nil for the log, which is made from the finding's trace.
	content *[]byte
}

func attachmentsOf(r *result.Report) (all []attachment) {
	for _, list := range lists(r) {
		for i := range *list {
			f := &(*list)[i]
			all = append(all, attachment{f, &f.Replay, &f.ReplayFile}, attachment{f, &f.State, &f.StateFile}, attachment{f, &f.Log, nil})
		}
	}
	return slices.DeleteFunc(all, func(a attachment) bool { return *a.path == "" })
}

func (a attachment) bytes() []byte {
	if a.content == nil {
		return renderLog(a.finding.Failing)
	}
	return *a.content
}

// namedFiles returns the paths of all that a report refers to.
func namedFiles(r *result.Report) (names []string) {
	for _, a := range attachmentsOf(r) {
		names = append(names, path.Clean(*a.path))
	}
	for _, run := range r.Runs {
		if run.Files != "" {
			names = append(names, path.Join(run.Files, logFile), path.Join(run.Files, stateFile))
		}
	}
	if r.Code != nil {
		names = append(names, coverFile)
	}
	return names
}

func checkPaths(r *result.Report) error {
	reserved := []string{".", jsonFile, junitFile, htmlFile, summaryFile, coverFile, ledgerFile}
	for _, a := range attachmentsOf(r) {
		if !filepath.IsLocal(*a.path) || slices.Contains(reserved, path.Clean(*a.path)) {
			return fmt.Errorf("the path %q must name a file of its own inside the folder", *a.path)
		}
	}
	return nil
}

// placeAttachments gives each a path that is not taken by other content, and returns the files to write.
func placeAttachments(root *os.Root, r *result.Report, isTaken func(name string) bool) []file {
	var files []file
	placed := map[string][]byte{}
	for _, a := range attachmentsOf(r) {
		name, content := path.Clean(*a.path), a.bytes()
		if len(content) == 0 {
			if a.path != &a.finding.Replay {
				*a.path = ""
			}
			continue
		}
		extension := path.Ext(name)
		stem := strings.TrimSuffix(name, extension)
		for n := 2; ; n++ {
			held, taken := placed[name]
			if !taken && isTaken(name) {
				held, _ = readRegular(root, name)
				taken = true
			}
			if !taken {
				placed[name] = content
				files = append(files, file{name, content})
			}
			if !taken || bytes.Equal(held, content) {
				break
			}
			name = fmt.Sprintf("%s-%d%s", stem, n, extension)
		}
		*a.path = name
	}
	return files
}

// staleFiles returns the drafts, and the files of the previous report that r supersedes, but for those that r names.
func staleFiles(root *os.Root, r *result.Report) []string {
	old := sets.New(r.Drafts...)
	if previous, err := readJSON(root); err == nil {
		old.Insert(namedFiles(superseded(previous, r))...)
	}
	return sets.List(old.Delete(namedFiles(r)...))
}

// superseded returns the part of a report whose runs r has judged again. Of the rest, r says nothing.
func superseded(previous, r *result.Report) *result.Report {
	judged, scenarios := sets.New[string](), sets.New[string]()
	for _, run := range r.Runs {
		if run.Outcome == result.Passed || run.Outcome == result.Failed {
			judged.Insert(run.ID)
			scenarios.Insert(run.Scenario)
		}
	}
	part := *previous
	part.Runs = slices.DeleteFunc(slices.Clone(previous.Runs), func(run result.Run) bool { return !judged.Has(run.ID) })
	isWhole := len(part.Runs) == len(previous.Runs)
	for _, list := range lists(&part) {
		*list = slices.DeleteFunc(slices.Clone(*list), func(f result.Finding) bool {
			// One that showed only in a baseline or a repeat may have come of any run.
			return !scenarios.Has(f.Scenario) || !judged.HasAll(f.Runs...) || len(f.Runs) == 0 && !isWhole
		})
	}
	return &part
}

// inputs are known by identity, since one file has many spellings.
type inputs []fs.FileInfo

func statInputs(paths []string) inputs {
	var all inputs
	for _, name := range paths {
		if info, err := os.Stat(name); err == nil {
			all = append(all, info)
		}
	}
	return all
}

func (in inputs) names(name string) bool {
	info, err := os.Stat(name)
	return err == nil && slices.ContainsFunc(in, func(input fs.FileInfo) bool { return os.SameFile(input, info) })
}

// cover reports whether a file exists and is an input, or lies in a folder that is.
func (in inputs) cover(name string) bool {
	if _, err := os.Stat(name); err != nil {
		return false
	}
	for ; name != filepath.Dir(name); name = filepath.Dir(name) {
		if in.names(name) {
			return true
		}
	}
	return false
}
