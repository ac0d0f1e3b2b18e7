package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/cluster/envtest"
	"github.com/reconverge/reconverge/internal/input/project"
	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/reports"
)

func newInit(parts Parts) *cobra.Command {
	var f flags
	cmd := &cobra.Command{
		Use:                   "init [DIR] [flags] [-- COMMAND [ARG...]]",
		Short:                 "Save in " + project.FileName + " what a bare explore would choose",
		DisableFlagsInUseLine: true,
	}
	f.install.register(cmd)
	f.cluster.version.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		own, command := splitArgs(cmd, args)
		if err := errors.Join(cobra.MaximumNArgs(1)(cmd, own), f.install.validate(cmd)); err != nil {
			return err
		}
		dir := append(slices.Clip(own), ".")[0]
		path := filepath.Join(dir, project.FileName)
		adds := project.OnlyAccepts(path)
		if _, err := os.Lstat(path); err == nil && !adds {
			return fmt.Errorf("%s is there already; remove it to start afresh", path)
		}
		if err := os.Chdir(dir); err != nil {
			return err
		}
		say := func(line string) { fmt.Fprintln(cmd.OutOrStdout(), line) }
		files, advice, err := draft(cmd.Context(), parts, newCompleter(parts, &f, &project.Config{}, command), say)
		if err != nil {
			return err
		}
		for _, file := range files {
			if adds && file.Name == project.FileName {
				err = file.AddTo(file.Name)
			} else {
				err = writeNew(file.Name, file.Content)
			}
			if err != nil {
				return err
			}
			say("Wrote " + reports.Printable(filepath.Join(dir, file.Name)) + ".")
		}
		say("Next:")
		for _, line := range append(advice, "Run: reconverge explore") {
			say("  - " + reports.Printable(line))
		}
		return nil
	}
	return cmd
}

// draft returns the files to write, and what the user must still do.
func draft(ctx context.Context, parts Parts, c *completer, say func(string)) (_ []project.File, advice []string, err error) {
	s, err := c.find(ctx, say)
	switch {
	case isNothing(err):
		return project.FromSource(".")
	case err != nil && len(c.config.Install) == 0:
		return nil, nil, err
	case err == nil:
		err = s.chooseForInit(ctx, parts, &advice)
	}
	if ctx.Err() != nil {
		return nil, nil, ctx.Err()
	}
	if err != nil {
		advice = append(advice, fmt.Sprintf("See to this, and then run init again, or complete the file and run doctor: %v", err))
	}
	if s.noProgram != nil {
		advice = append(advice, "Set command, which starts the controller, or give that to explore after --.")
	}
	for _, warning := range c.warnings() {
		advice = append(advice, "Mind that "+warning+".")
	}
	saved, given := *c.config, c.flags.install
	saved.Command, saved.Set = c.command, scenariofile.WithoutSecrets(saved.Set, c.masker())
	saved.CRDs = slices.DeleteFunc(slices.Clone(saved.CRDs), func(path string) bool { return slices.Contains(s.borrowed, path) })
	if at := slices.IndexFunc(saved.Set, func(set string) bool { return !strings.Contains(set, "=") }); at >= 0 {
		advice = append(advice, "Give each secret --set to explore again: it is not saved.")
		saved.Set = slices.DeleteFunc(saved.Set, func(set string) bool { return !strings.Contains(set, "=") })
	}
	subject := &saved.Surroundings.Subject
	subject.Container, subject.Sandbox = cmp.Or(given.container, subject.Container), scenario.Sandbox(given.sandbox)
	borrowed, _ := scenariofile.LoadObjects(s.borrowed...) // The search has read them.
	return project.Files(saved, borrowed, c.made), advice, nil
}

// chooseForInit does without the controller, or the server, if that cannot be had yet.
func (s *search) chooseForInit(ctx context.Context, parts Parts, advice *[]string) error {
	choose := func(options campaign.Options) error {
		s.learnRegistered(ctx, options, s.say)
		sampler, err := s.findSamples()
		if err != nil {
			return err
		}
		return sampler.choose(ctx, options)
	}
	if _, err := s.findSamples(); err != nil && !s.mayRegister() {
		return err
	}
	notice := func(text string) { s.say(reports.Printable(text)) }
	servers, options := envtest.Options{Version: s.config.KubernetesVersion, Etcd: parts.Etcd, Log: notice}, campaign.Options{Jobs: 1, Secrets: s.secrets}
	if _, err := servers.Assets(ctx); err != nil {
		*advice = append(*advice, "The samples were not checked, since there is no API server: "+err.Error())
		return choose(options)
	}
	provider := envtest.New(servers)
	defer provider.Close()
	options.Pool = cluster.NewPool(provider, 1)
	defer options.Pool.Close()
	if s.noProgram == nil {
		launcher, err := s.flags.launcher(s.command, s.config)
		if err == nil {
			err = s.build(ctx, notice)
		}
		if err == nil {
			options.Launcher = launcher
		} else {
			*advice = append(*advice, "The samples were not tried on the controller: "+err.Error())
		}
	}
	if err := choose(options); err != nil {
		return err
	}
	_, err := s.loadExploration()
	return err
}

func writeNew(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
