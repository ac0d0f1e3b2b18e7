// Package rule names the judging rules, for the files in which users switch them. Package judge has the rules themselves.
package rule

// Names returns the name of every rule. Users store them, so none may change.
func Names() []string {
	return []string{
		"clock", "identity", "revision", "generation", "list-order", "message", "random", "heartbeat", "history-stamp",
		"final-condition", "steady-restart", "race", "late-crd", "reason", "record", "competitors", "edit-kept",
		"one-shot", "in-use", "adopted", "last-good", "cached-lookup", "start-up-panic", "refused-write",
	}
}
