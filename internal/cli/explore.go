package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/input/kuttl"
	"github.com/reconverge/reconverge/internal/input/manifest"
	"github.com/reconverge/reconverge/internal/input/project"
	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
)

func newExplore(parts Parts) *cobra.Command {
	var f flags
	var given project.Config
	var suites []string
	cmd := &cobra.Command{
		Use:   "explore [flags] [-- COMMAND [ARG...]]",
		Short: "Find the bugs of the controller in this folder, with no test written",
		Long: "Try the manifests in other orders, change and delete them, and put faults on what\nthe controller does. " +
			"The install, the samples and a Go program are\nsearched for in this folder, unless they are given. Each PATH is a file, a folder\nor a kustomization.\n\n" + commandHelp,
		Example: "  reconverge explore\n  reconverge explore -- bin/manager\n  reconverge explore --install config/default --manifests config/samples -- bin/manager\n" +
			"  reconverge explore --install charts/operator --values ci.yaml --manifests examples -- bin/operator\n" +
			"  reconverge explore --crds config/crd --manifests config/samples -- bin/manager",
		DisableFlagsInUseLine: true,
	}
	set := cmd.Flags()
	set.StringArrayVar(&given.CRDs, "crds", nil, "install the CRDs in `PATH`; repeatable")
	set.StringArrayVar(&given.Manifests, "manifests", nil, "explore with the objects in `PATH`; repeatable")
	set.StringArrayVar(&suites, "kuttl", nil, "explore the cases of the kuttl suite at `PATH`, in place of manifests; repeatable")
	set.StringArrayVar(&given.Updates, "updates", nil, "apply the second versions of objects in `PATH` once all is idle; repeatable")
	set.StringArrayVar(&given.Given, "given", nil, "create the objects in `PATH` before the controller starts, and leave them alone; repeatable")
	set.StringArrayVar(&given.Webhooks, "webhooks", nil, "point the webhook configurations in `PATH` at the controller; repeatable")
	set.StringVar(&given.Workloads, "workloads", "", "`MODE` real gives workloads Pods, ready only marks them ready, and manual does neither (default real, if the controller needs it)")
	f.register(cmd)
	set.DurationVar(&f.soak, "soak", 0, "after the plan, try seeded sequences of several changes and faults for this long")
	set.StringArrayVar(&given.UpgradeFromInstall, "upgrade-from-install", nil, "give the previous version the CRDs and roles in `PATH`; repeatable")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		stray, command := splitArgs(cmd, args)
		// The flags' own variables stay as they were given, for the command that repeats a run.
		given, suites := given, slices.Clone(suites)
		stray, given.Manifests = takeSuites(&suites, stray), takeSuites(&suites, given.Manifests)
		if len(suites) > 0 && len(given.Manifests)+len(given.Updates) > 0 {
			return errors.New("a kuttl suite has its own objects, and takes no --manifests or --updates; --given adds to each case")
		}
		if len(suites) > 0 && f.upgradeFrom != "" {
			return errors.New("--upgrade-from is for an exploration of --manifests, and not of a kuttl suite")
		}
		if f.soak != 0 && (len(suites) > 0 || f.list || f.manual) {
			return errors.New("--soak is for an exploration of --manifests, and takes no kuttl suite, --list or --manual")
		}
		if err := f.validate(cmd); err != nil {
			return err
		}
		if len(stray) > 0 {
			return fmt.Errorf("unexpected argument %q: give each path its own flag, and put -- before the controller's command", stray[0])
		}
		config, err := f.loadConfig()
		if err != nil {
			return err
		}
		override(config, given)
		f.within = cmp.Or(f.within, config.Within.Duration)
		c := newCompleter(parts, &f, config, command)
		if f.manual && (len(f.only) == 0 || len(c.command) == 0) {
			return errors.New("explore --manual needs --only with the ID of a run, and COMMAND to plan that run with")
		}
		if len(suites) > 0 {
			cases, err := loadKuttl(cmd, c, suites)
			if err != nil {
				return err
			}
			return invocation{completer: c, carry: cases.explore}.perform(cmd, parts)
		}
		if err := f.only.check(config.UpgradeFrom != "", f.soak > 0); err != nil {
			return err
		}
		inv, err := c.exploration(cmd)
		if err != nil {
			return err
		}
		return inv.perform(cmd, parts)
	}
	return cmd
}

// exploration searches for what is not given. What needs a server, and the controller, is left for later.
func (c *completer) exploration(cmd *cobra.Command) (inv invocation, err error) {
	var exploration *plan.Exploration
	load := func() (err error) {
		exploration, err = c.loadExploration()
		return err
	}
	inv = invocation{completer: c, carry: func(ctx context.Context, options campaign.Options) (*result.Report, error) {
		return campaign.Explore(ctx, exploration, options)
	}}
	say := func(line string) { cmd.PrintErrln(line) }
	hasManifests := len(c.config.Manifests) > 0
	var s *search
	if c.lacksSomething() {
		s, err = c.find(cmd.Context(), say)
		switch failure := cmp.Or(err, s.noProgram); {
		case isNothing(err) && hasManifests:
		case isNothing(failure) && projectAbove() != "":
			return inv, fmt.Errorf("this folder is part of the project in %s, so run it there. Here it %w", projectAbove(), failure)
		case isNothing(err):
			return inv, fmt.Errorf("explore needs --manifests, or the folder of an operator: %w", err)
		case failure != nil:
			return inv, failure
		}
	}
	var sampler *sampler
	if hasManifests || s == nil {
		if err := load(); err != nil || !c.mayRegister() {
			return inv, err
		}
	} else if sampler, err = s.findSamples(); err != nil && (!errors.Is(err, errNoKinds) || !c.mayRegister()) {
		return inv, err
	}
	inv.finish = func(ctx context.Context, options campaign.Options) (err error) {
		c.learnRegistered(ctx, options, say)
		if !hasManifests && (sampler == nil || len(c.registered.CRDs)+len(c.registered.Webhooks) > 0) {
			sampler, err = s.findSamples()
		}
		if sampler != nil {
			err = sampler.choose(ctx, options)
		}
		if err != nil {
			return err
		}
		return load()
	}
	return inv, nil
}

// override puts what the command line gives in place of what the file does.
func override(config *project.Config, flags project.Config) {
	if len(flags.Manifests) > 0 {
		config.Alternatives = nil
	}
	for paths, given := range map[*[]string][]string{
		&config.CRDs: flags.CRDs, &config.Manifests: flags.Manifests, &config.Updates: flags.Updates,
		&config.Given: flags.Given, &config.Webhooks: flags.Webhooks, &config.UpgradeFromInstall: flags.UpgradeFromInstall,
	} {
		if len(given) > 0 {
			*paths = given
		}
	}
	config.Workloads = cmp.Or(flags.Workloads, config.Workloads)
}

func (c *completer) loadExploration() (*plan.Exploration, error) {
	if len(c.config.Manifests)+len(c.chosen) == 0 {
		return nil, errors.New("explore needs --manifests")
	}
	c.isolatesChart = true
	spec, manifests, err := c.loadSetup(c.config.Manifests)
	if err != nil {
		return nil, err
	}
	for _, warning := range sameNames(manifests) {
		c.note(true, warning)
	}
	updates, err := c.library().LoadObjects(c.config.Updates...)
	if err != nil {
		return nil, err
	}
	exploration, err := plan.NewExploration(spec, manifests, install.InNamespace(updates, spec.CRDs, c.sampleNamespace), c.flags.seed)
	if err == nil {
		exploration, err = exploration.WithEdits(c.config.Edits)
	}
	if err == nil {
		exploration, err = c.withAlternatives(exploration, spec)
	}
	if err == nil {
		exploration, err = c.withUpgrade(exploration, spec)
	}
	return exploration, err
}

func (c *completer) withAlternatives(exploration *plan.Exploration, spec scenario.Spec) (*plan.Exploration, error) {
	for _, path := range c.config.Alternatives {
		objects, err := c.library().LoadObjects(path)
		if err == nil {
			exploration, err = exploration.WithAlternative(path, install.InNamespace(objects, spec.CRDs, c.sampleNamespace))
		}
		if err != nil {
			return nil, err
		}
	}
	return exploration, nil
}

// withUpgrade renders a previous chart with today's values, as helm upgrade would have been given them.
func (c *completer) withUpgrade(exploration *plan.Exploration, spec scenario.Spec) (*plan.Exploration, error) {
	paths, values, set := c.config.UpgradeFromInstall, c.config.Values, c.config.Set
	switch {
	case len(paths) > 0 && c.config.UpgradeFrom == "":
		return nil, errors.New("--upgrade-from-install needs --upgrade-from, the program of that version")
	case c.config.UpgradeFrom == "" || len(c.flags.cluster.deploy) > 0:
		return exploration, nil
	case !slices.ContainsFunc(paths, manifest.IsChart):
		values, set = nil, nil
	}
	previous, err := c.read(paths, values, set, scenariofile.Target{Namespace: spec.Namespace})
	return exploration.WithUpgrade(install.InNamespace(previous, spec.CRDs, cmp.Or(spec.Namespace, install.BoundNamespace(previous, "")))), err
}

// loadSetup returns what the settings put in place before every run, and the objects at paths that are no part of that.
func (c *completer) loadSetup(paths []string) (spec scenario.Spec, manifests scenario.Objects, err error) {
	spec.Workloads = scenario.Workloads(c.config.Workloads)
	for _, part := range []struct {
		objects *scenario.Objects
		paths   []string
	}{{&spec.CRDs, c.config.CRDs}, {&spec.Webhooks, c.config.Webhooks}, {&spec.Given, c.config.Given}, {&manifests, paths}} {
		if *part.objects, err = c.library().LoadObjects(part.paths...); err != nil {
			return spec, nil, err
		}
	}
	spec.CRDs, spec.Webhooks = slices.Concat(spec.CRDs, c.registered.CRDs), slices.Concat(spec.Webhooks, c.registered.Webhooks)
	if c.chosen != nil {
		manifests = c.chosen // The library has read their files all the same, so that replay files can refer to the secrets in them.
	}
	return c.complete(spec, manifests)
}

// takeSuites moves the paths that lead to kuttl suites, and returns the others.
func takeSuites(suites *[]string, paths []string) (others []string) {
	for _, path := range paths {
		if kuttl.Is(path) {
			*suites = append(*suites, path)
		} else {
			others = append(others, path)
		}
	}
	return others
}
