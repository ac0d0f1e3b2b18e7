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

	"github.com/reconverge/reconverge/internal/model/result"
)

// withReplays returns the findings, notes and accepted findings that name a replay file.
func withReplays(r *result.Report) []*result.Finding {
	var all []*result.Finding
	for _, list := range [][]result.Finding{r.Findings, r.Notes, r.Accepted} {
		for i := range list {
			if list[i].Replay != "" {
				all = append(all, &list[i])
			}
		}
	}
	return all
}

func checkReplayPaths(r *result.Report) error {
	for _, f := range withReplays(r) {
		if !filepath.IsLocal(f.Replay) || slices.Contains([]string{".", jsonFile, junitFile, htmlFile}, path.Clean(f.Replay)) {
			return fmt.Errorf("replay path %q must name a file of its own inside the folder", f.Replay)
		}
	}
	return nil
}

// placeReplays gives each replay file a path that neither an input nor another
// replay file holds with other content, and returns the files to write.
func placeReplays(root *os.Root, r *result.Report, inputs inputs) []file {
	var files []file
	placed := map[string][]byte{}
	for _, f := range withReplays(r) {
		if len(f.ReplayFile) == 0 {
			continue
		}
		f.Replay = path.Clean(f.Replay)
		extension := path.Ext(f.Replay)
		stem := strings.TrimSuffix(f.Replay, extension)
		for n := 2; ; n++ {
			held, taken := placed[f.Replay]
			if !taken && inputs.cover(filepath.Join(root.Name(), f.Replay)) {
				held, _ = root.ReadFile(f.Replay)
				taken = true
			}
			if !taken {
				placed[f.Replay] = f.ReplayFile
				files = append(files, file{f.Replay, f.ReplayFile})
			}
			if !taken || bytes.Equal(held, f.ReplayFile) {
				break
			}
			f.Replay = fmt.Sprintf("%s-%d%s", stem, n, extension)
		}
	}
	return files
}

// staleReplays returns the replay files that the previous report lists and r does not.
func staleReplays(root *os.Root, r *result.Report, inputs inputs) []string {
	previous, err := readJSON(root)
	if err != nil {
		return nil // With no report to vouch for them, the files may be the user's.
	}
	seen := map[string]bool{}
	for _, f := range withReplays(r) {
		seen[path.Clean(f.Replay)] = true
	}
	var stale []string
	for _, f := range withReplays(previous) {
		name := path.Clean(f.Replay)
		info, err := root.Lstat(name)
		if err == nil && info.Mode().IsRegular() && !seen[name] && !inputs.cover(filepath.Join(root.Name(), name)) {
			stale = append(stale, name)
		}
		seen[name] = true
	}
	return stale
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
