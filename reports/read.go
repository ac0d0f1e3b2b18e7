package reports

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/reconverge/reconverge/internal/model/result"
)

// Read returns the report that Write put in dir, with the content of its replay files.
func Read(dir string) (*result.Report, error) {
	r, err := read(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read the report in %s: %w", dir, err)
	}
	return r, nil
}

func read(dir string) (*result.Report, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	r, err := readJSON(root)
	if err != nil {
		return nil, err
	}
	if r.Code != nil {
		r.Code.Profile, _ = root.ReadFile(coverFile) // A report is of use without it.
	}
	for _, a := range attachmentsOf(r) {
		if a.content == nil {
			continue
		}
		// A report is of use without its end states.
		if *a.content, err = root.ReadFile(*a.path); err != nil && a.path == &a.finding.Replay {
			return nil, fmt.Errorf("the replay file of finding %q: %w", a.finding.ID, err)
		}
	}
	return r, nil
}

func readJSON(root *os.Root) (*result.Report, error) {
	data, err := root.ReadFile(jsonFile)
	if err != nil {
		return nil, err
	}
	r := &result.Report{}
	if err := json.Unmarshal(data, r); err != nil {
		return nil, fmt.Errorf("%s: %w", jsonFile, err)
	}
	if r.APIVersion != result.APIVersion {
		return nil, fmt.Errorf("%s has apiVersion %q, not %s", jsonFile, r.APIVersion, result.APIVersion)
	}
	return r, checkPaths(r)
}
