package result

import (
	"path"
	"strings"
)

// Covers reports whether an ID matches some pattern of a finding's kin, and none of those that begin with "!".
func Covers(kin []string, id string) (covers bool) {
	for _, pattern := range kin {
		pattern, excludes := strings.CutPrefix(pattern, "!")
		matches, _ := path.Match(pattern, id)
		if matches && excludes {
			return false
		}
		covers = covers || matches
	}
	return covers
}

// Part is a failure that is reported with another, because both point to one flaw.
type Part struct {
	ID    string `json:"id" redact:"keep"`
	Title string `json:"title"`
}

// IDs returns those that together accept all of a finding, its own first.
func (f Finding) IDs() []string {
	ids := []string{f.ID}
	for _, part := range f.Parts {
		ids = append(ids, part.ID)
	}
	return ids
}
