package cli

import (
	"context"
	"slices"

	"github.com/reconverge/reconverge/internal/subject/gobuild"
)

// build builds the programs that are Go packages, so that a mistake in one is told before anything starts.
func (c *completer) build(ctx context.Context, notice func(string)) error {
	var done []string
	for _, word := range slices.Concat(c.command[:min(1, len(c.command))], []string{c.config.UpgradeFrom}, c.others) {
		if gobuild.IsPackage(word) && !slices.Contains(done, word) {
			notice("building " + word)
			if _, err := gobuild.Program(ctx, word); err != nil {
				return err
			}
			done = append(done, word)
		}
	}
	return nil
}
