package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/reconverge/reconverge/internal/input/scenariofile"
)

// choosesRuns are the flags that say which runs are made and what is shown of them, and not what a run does.
var choosesRuns = []string{"only", "list", "hold", "manual", "verbose", "shard", "budget", "soak", "min-coverage", "out", "jobs"}

// arguments returns the command line that plans the same runs again, up to COMMAND. It names variables and secret values, and does not give them.
func (inv invocation) arguments(cmd *cobra.Command) []string {
	paths, _ := splitArgs(cmd, cmd.Flags().Args())
	args := append([]string{cmd.Name()}, paths...)
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			values = list.GetSlice()
		}
		if flag.Name == "set" {
			values = scenariofile.WithoutSecrets(values, inv.masker())
		}
		for _, value := range values {
			if flag.Name == "env" {
				value, _, _ = strings.Cut(value, "=")
			}
			switch {
			case slices.Contains(choosesRuns, flag.Name):
			case flag.NoOptDefVal != "":
				args = append(args, "--"+flag.Name+"="+value)
			default:
				args = append(args, "--"+flag.Name, value)
			}
		}
	})
	return args
}
