package run

import (
	"errors"
	"maps"
	"os/exec"
	"slices"

	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/internal/subject/gobuild"
	"github.com/reconverge/reconverge/internal/tap"
	"github.com/reconverge/reconverge/internal/tap/inject"
)

// checkPrograms finds now a further controller, or a program that answers for Pods, that cannot be run.
func checkPrograms(spec scenario.Spec, untapped bool) (err error) {
	check := func(source scenario.Source, what string, command []string) {
		if len(command) > 0 && err == nil {
			if _, missing := exec.LookPath(command[0]); missing != nil {
				err = source.Errorf("cannot run %s: %w", what, missing)
			}
		}
	}
	for _, p := range spec.Controllers {
		if untapped {
			return &scenario.Error{Source: p.Source, Err: errors.New("further controllers run as processes, and so only beside one; deploy them with the controller instead")}
		}
		if !gobuild.IsPackage(p.Command[0]) {
			check(p.Source, "the controller "+p.Name, p.Command)
		}
	}
	for _, c := range spec.PodCommands {
		check(c.Source, "the program that answers", c.Program)
	}
	for _, l := range spec.PodLogs {
		check(l.Source, "the program that prints the log", l.Program)
	}
	return err
}

// prepareOthers gives each further controller its tap and its Pod, and starts none.
func (i *installer) prepareOthers() error {
	for _, program := range i.spec.Controllers[len(i.others):] {
		setting, err := i.settingFor(program.Container)
		if err != nil {
			return err
		}
		setting.Recorder, setting.Options.Quiet.Duration = i.recorder.For(trace.Actor(program.Name)), 0
		setting.Faults = inject.New(setting.Recorder)
		setting.Tap, err = i.time.NewTap(tap.Options{
			Upstream: i.cluster.Config(), Recorder: setting.Recorder, Faults: setting.Faults, Impersonate: userOf(program.ServiceAccount, setting.Pod),
			KindOf: i.cluster.Kinds.KindOf, Wrote: i.cluster.Mirror.Wrote, Created: i.cluster.Mirror.Created,
		})
		if err != nil {
			return err
		}
		i.closers = append(i.closers, setting.Tap.Close, i.cluster.Mirror.Subscribe(setting.Tap.Changed))
		setting.WebhookPort = i.webhookPorts[program.Name]
		setting.MayOnlyServe = setting.WebhookPort != 0
		process, err := commandOf(program).New(setting)
		if err != nil {
			return err
		}
		i.closers, i.others = append(i.closers, process.Close), append(i.others, &other{name: program.Name, subject: process, tap: setting.Tap, admits: setting.MayOnlyServe})
	}
	return nil
}

func commandOf(program scenario.Program) subject.Command {
	command := subject.Command{Args: program.Command}
	for _, name := range slices.Sorted(maps.Keys(program.Env)) {
		command.Env = append(command.Env, name+"="+program.Env[name])
	}
	return command
}
