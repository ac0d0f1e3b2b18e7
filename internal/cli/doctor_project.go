package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/cluster/standin"
	"github.com/reconverge/reconverge/internal/input/project"
	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/spelling"
	"github.com/reconverge/reconverge/internal/run"
	"github.com/reconverge/reconverge/reports"
)

// examination checks what explore would go by. It builds and runs nothing of the project's.
type examination struct {
	*completer
	// pool is nil if there is no server.
	pool  *cluster.Pool
	out   io.Writer
	check func(what string, do func() (string, error)) bool
}

func (e examination) examine(ctx context.Context) {
	var spec scenario.Spec
	var manifests scenario.Objects
	e.check("settings", func() (found string, err error) {
		if e.lacksSomething() {
			if err := e.search(ctx); isNothing(err) {
				found = "nothing to explore here: " + err.Error()
			} else if err != nil {
				return "", err
			}
		}
		if len(e.config.Manifests)+len(e.chosen) > 0 {
			if _, err = e.loadExploration(); err != nil {
				return "", err
			}
		}
		loaded, samples, err := e.loadSetup(e.config.Manifests)
		if err != nil {
			return "", err
		}
		spec, manifests = loaded, samples
		switch {
		case found != "" && len(e.command) == 0:
			return found, nil
		case e.config.Kind == "":
			return "no " + project.FileName + " here; reconverge init saves what was found", nil
		case len(e.command) == 0:
			return "its files load, and it names no command", nil
		}
		_, err = e.flags.launcher(e.command, e.config)
		return cmp.Or(found, "its files load, and its command is there"), err
	})
	masker := e.masker(slices.Concat(spec.Install, spec.Given, manifests)...)
	if len(spec.Install) > 0 {
		e.check("install", func() (string, error) {
			lines, err := describeInstall(spec)
			return masker.Text(strings.Join(lines, "\n")), err
		})
	}
	for _, note := range e.notes {
		fmt.Fprintf(e.out, "note install: %s\n", reports.Printable(note.Text))
	}
	if objects := slices.Concat(spec.Install, spec.Webhooks, spec.Given, manifests); e.pool != nil && len(objects) > 0 {
		e.check("cluster", func() (string, error) {
			return fmt.Sprintf("the server takes %s and %s", spelling.Count(len(spec.CRDs), "CRD"), spelling.Count(len(objects), "other object")),
				masker.Error(e.vet(ctx, spec, objects))
		})
	}
}

// search only notes what is left for the command line of explore to give.
func (e examination) search(ctx context.Context) error {
	s, err := e.find(ctx, func(line string) { fmt.Fprintln(e.out, "     "+line) })
	if err != nil {
		return err
	}
	lacks := []error{s.noProgram}
	if len(e.config.Manifests) == 0 {
		sampler, err := s.findSamples()
		if err == nil {
			err = sampler.choose(ctx, campaign.Options{Pool: e.pool})
		}
		if _, isMistake := errors.AsType[*scenario.Error](err); isMistake {
			return err
		}
		lacks = append(lacks, err)
	}
	for _, lack := range lacks {
		if lack != nil {
			fmt.Fprintf(e.out, "note explore: %s\n", reports.Printable(lack.Error()))
		}
	}
	return nil
}

// vet names every object that the server refuses.
func (e examination) vet(ctx context.Context, spec scenario.Spec, objects scenario.Objects) error {
	server, err := e.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer e.pool.Release(server)
	refusal, err := run.Vet(ctx, server, install.WithCRDs(spec, install.Sort(objects).CRDs))
	if err != nil {
		return err
	}
	var refusals []error
	mayDefine := install.MayRegister(spec.Install)
	for _, obj := range slices.DeleteFunc(objects, scenario.Object.IsCRD) {
		err := refusal(obj)
		if kind := obj.Key().GroupKind(); err != nil && mayDefine && !obj.Key().IsBuiltIn() && spec.CRDs.Definition(kind) == nil {
			fmt.Fprintf(e.out, "note cluster: %s\n", reports.Printable(fmt.Sprintf("%s: no CRD defines %s, unless the controller creates it", obj.Source, kind)))
		} else {
			refusals = append(refusals, err)
		}
	}
	for _, standIn := range spec.StandIns {
		if err := standin.Check(ctx, server.Writer, standIn); !mayDefine || !errors.Is(err, catalog.ErrUnknownKind) {
			refusals = append(refusals, err)
		}
	}
	return errors.Join(refusals...)
}
