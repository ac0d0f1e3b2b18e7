package judge

import "github.com/reconverge/reconverge/internal/model/rule"

// RuleNames returns the names of the rules. They must be those of [rule.Names], against which users' files are checked.
func RuleNames() []string { return rule.Names() }
