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
