package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/reconverge/reconverge/internal/input/project"
	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/subject"
)

const (
	maxJobs    = 256
	defaultOut = "reconverge-out"
)

var errNoSubject = errors.New("no controller: end the command line with -- and the command that starts your controller, or set command in " + project.FileName)

// flags are those that run and explore share.
type flags struct {
	config, out, shard, upgradeFrom, clock               string
	jobs                                                 int
	seed                                                 int64
	within, horizon, budget, soak                        time.Duration
	env                                                  []string
	minCoverage                                          minCoverage
	only                                                 patterns
	list, hold, manual, verbose, keepLogs, selfContained bool
	cold                                                 bool
	install                                              installFlags
	cluster                                              clusterFlags
	set                                                  *pflag.FlagSet
}

// given reports whether a flag is on the command line, even as false.
func (f *flags) given(name string) bool { return f.set != nil && f.set.Changed(name) }

func (f *flags) register(cmd *cobra.Command) {
	set := cmd.Flags()
	f.set, set.SortFlags = set, false
	f.install.register(cmd)
	set.StringVar(&f.upgradeFrom, "upgrade-from", "", "begin upgrades with `PROGRAM`, the previous version, in place of the first word of COMMAND")
	set.BoolVar(&f.list, "list", false, "print the ID of each planned run, and make only those that the planning needs")
	set.StringArrayVar((*[]string)(&f.only), "only", nil, "make only the runs whose ID or family matches `PATTERN`, in which * is any text; repeatable")
	set.BoolVarP(&f.verbose, "verbose", "v", false, "make one run at a time, and show its steps, writes, faults and log as they happen")
	set.BoolVar(&f.hold, "hold", false, "stop at the first failure, with cluster and controller alive, until Enter or Ctrl-C")
	set.BoolVar(&f.manual, "manual", false, "make one run with a controller that you start yourself, and wait for Enter before each step")
	set.BoolVar(&f.keepLogs, "keep-logs", false, "write the log and the end state of every run, and not only of findings")
	set.BoolVar(&f.selfContained, "self-contained", false,
		"put the CRDs, the install and secret values into replay files, in place of their paths")
	set.StringVar(&f.out, "out", defaultOut, "write the reports and replay files to `DIR`")
	set.IntVar(&f.jobs, "jobs", 0, "run at most `N` controllers at one time (default 4 per CPU, up to 16)")
	set.Int64Var(&f.seed, "seed", 1, "choose samples of orders, and the values of edits, by `N`")
	set.DurationVar(&f.within, "within", 0, "a strict deadline to converge after the last step or fault (default 10m, or 33s on the real clock)")
	set.DurationVar(&f.horizon, "horizon", 0, "how long a failure is watched, to tell slow from stuck (default 33s)")
	set.StringVar(&f.clock, "clock", "", "give the controller a `virtual` or the real clock (default virtual, wherever that works)")
	set.BoolVar(&f.cold, "cold", false, "give every run a clean cluster and a fresh controller (default: most share them, unless --within is given)")
	set.DurationVar(&f.budget, "budget", 0, "end within this time, and report what was left out")
	f.minCoverage.register(cmd)
	set.StringVar(&f.shard, "shard", "", "run only part `I/N` of the plan; I counts from 0")
	set.StringArrayVar(&f.env, "env", nil, "add `NAME=VALUE` to the controller's environment, or NAME from your own; repeatable")
	set.StringVar(&f.config, "config", "", "read settings from `FILE` (default "+project.FileName+", if it is there)")
	f.cluster.register(cmd)
	_ = cmd.MarkFlagDirname("out")
	_ = cmd.MarkFlagFilename("config", "yaml", "yml")
}

func (f *flags) validate(cmd *cobra.Command) (err error) {
	for _, name := range []string{"within", "horizon", "budget", "soak"} {
		if value, _ := cmd.Flags().GetDuration(name); cmd.Flags().Changed(name) && value <= 0 {
			return fmt.Errorf("--%s must be above zero, such as 30s", name)
		}
	}
	if clock := result.Clock(f.clock); f.given("clock") && clock != result.VirtualClock && clock != result.RealClock {
		return fmt.Errorf("--clock must be virtual or real, not %q", f.clock)
	}
	if cmd.Flags().Changed("jobs") && (f.jobs < 1 || f.jobs > maxJobs) {
		return fmt.Errorf("--jobs must be from 1 to %d", maxJobs)
	}
	if f.env, err = resolveEnv(f.env); err != nil {
		return err
	}
	if f.list && (f.hold || f.manual || f.verbose) {
		return errors.New("--list makes no run to hold or to follow; leave out --hold, --manual and -v")
	}
	if f.manual && (f.hold || len(f.cluster.deploy) > 0) {
		return errors.New("--manual waits at every step, with a controller that you start, so it takes no --hold or --deploy")
	}
	if f.out == "" {
		return errors.New("--out needs a folder")
	}
	if _, err := parseShard(f.shard); err != nil {
		return err
	}
	if f.upgradeFrom != "" && len(f.cluster.deploy) > 0 {
		return errors.New("--upgrade-from names a program, so it needs a controller that runs as a process, and no --deploy")
	}
	if err := f.install.validate(cmd); err != nil {
		return err
	}
	return f.cluster.validate(cmd)
}

func parseShard(text string) (result.Shard, error) {
	if text == "" {
		return result.Shard{}, nil
	}
	first, second, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(first)
	count, countErr := strconv.Atoi(second)
	if indexErr != nil || countErr != nil || index < 0 || index >= count {
		return result.Shard{}, fmt.Errorf("--shard takes I/N with I from 0 to N-1, such as 0/4, not %q", text)
	}
	return result.Shard{Index: index, Count: count}, nil
}

func (f *flags) loadConfig() (*project.Config, error) {
	if f.config != "" {
		return project.Load(f.config)
	}
	if _, err := os.Stat(project.FileName); errors.Is(err, os.ErrNotExist) {
		return &project.Config{}, nil
	}
	return project.Load(project.FileName)
}

// splitArgs parts a command's own arguments from the controller's command, which follows "--".
func splitArgs(cmd *cobra.Command, args []string) (own, command []string) {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		return args[:dash], args[dash:]
	}
	return args, nil
}

func (f *flags) launcher(command []string, config *project.Config) (subject.Command, error) {
	if len(command) == 0 {
		command = config.Command
	}
	if len(command) == 0 && !f.manual {
		return subject.Command{}, errNoSubject
	}
	var env []string
	for _, name := range slices.Sorted(maps.Keys(config.Env)) {
		env = append(env, name+"="+config.Env[name])
	}
	launcher := subject.Command{Args: command, Env: append(env, f.env...), Previous: config.UpgradeFrom}
	if len(command) == 0 {
		return launcher, nil
	}
	return launcher, launcher.Check()
}

// replayFlags lead a replay to the same cluster and deployment, and give the controller the same variables.
// withheld are the keys of --set whose values the replay files lack.
func (f *flags) replayFlags(config *project.Config, withheld []string) []string {
	args := f.cluster.replayFlags()
	if len(f.cluster.deploy) > 0 {
		args = append(args, f.install.deployFlags()...)
	}
	for _, key := range withheld {
		if slices.Contains(scenariofile.Keys(f.install.set...), key) {
			args = append(args, "--set", key)
		}
	}
	if config.UpgradeFrom != "" && len(f.cluster.deploy) == 0 {
		args = append(args, "--upgrade-from", config.UpgradeFrom)
	}
	if config.Clock != "" {
		args = append(args, "--clock", config.Clock)
	}
	if config.KubernetesVersion != "" && !f.cluster.full() {
		args = append(args, "--kubernetes-version", config.KubernetesVersion)
	}
	if f.config != "" && len(config.Env)+len(withheld) > 0 {
		args = append(args, "--config", f.config)
	}
	return append(args, envFlags(f.env)...)
}
