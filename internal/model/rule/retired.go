package rule

import "slices"

// Retired has the names that users may have stored, and that no rule has, each with what is done in its place.
var Retired = map[string]string{
	"generation":    "the rule history covers that",
	"history-stamp": "the rule history covers that",
	"read-once":     "a field's description excuses nothing, so accept such a finding by its ID",
}

// IsKnown reports whether a file may have the name under rules.
func IsKnown(name string) bool { return slices.Contains(Names(), name) || Retired[name] != "" }
