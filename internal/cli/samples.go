package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/input/project"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/spelling"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/plan/samples"
	"github.com/reconverge/reconverge/internal/run"
	"github.com/reconverge/reconverge/reports"
)

var errNoKinds = errors.New("found no CRD whose objects could be samples; give --manifests the objects that the controller works on")

// sampler chooses among the samples that a search finds. It implements [samples.Judge].
type sampler struct {
	*search
	ctx     context.Context
	options campaign.Options
	spec    scenario.Spec
	// kinds are the CRDs of those that the controller works on.
	kinds      scenario.Objects
	found      []samples.Candidate
	unreadable []error
	// refusal is nil once the server has been given back.
	refusal func(scenario.Object) error
	release func()
}

// findSamples reads them, and needs no server yet.
func (s *search) findSamples() (_ *sampler, err error) {
	p := &sampler{search: s, release: func() {}}
	if p.spec, _, err = s.scratch().loadSetup(nil); err != nil {
		return nil, err
	}
	if p.kinds = install.Except(p.spec.CRDs, s.othersCRDs); len(s.containers) > 0 {
		p.kinds = s.containers[0].Kinds(p.kinds)
	}
	switch {
	case len(p.kinds) == 0 && s.failedAlone != nil:
		return nil, fmt.Errorf("%w. The controller was started to see whether it creates its own CRDs, and %w", errNoKinds, s.failedAlone)
	case len(p.kinds) == 0:
		return nil, errNoKinds
	}
	found, unreadable := s.index.Samples(p.kinds, p.spec.Install)
	for _, sample := range found {
		p.found = append(p.found, samples.Candidate(sample))
	}
	p.unreadable = unreadable
	return p, nil
}

// choose puts the choice in the settings. With no launcher in the options it goes by the server alone, and with no pool by the files.
func (p *sampler) choose(ctx context.Context, options campaign.Options) error {
	p.ctx, p.options = ctx, options
	defer func() { p.release() }()
	if err := p.connect(); err != nil {
		return err
	}
	choice := samples.Choose(p.kinds, p.found, p)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	masker := p.masker(p.spec.Install...)
	for _, sample := range p.found {
		for _, obj := range slices.Concat(append(sample.Beside, sample.Objects)...) {
			masker.Input(obj.Unstructured)
		}
	}
	leftOut := slices.Concat(p.unreadable, choice.LeftOut)
	for _, why := range leftOut {
		p.say(reports.Printable("  left out: " + masker.Text(why.Error())))
	}
	if len(leftOut) > 0 { // A report must show that a slip has changed what is tested.
		p.note(true, fmt.Sprintf("the search left out %s, first %s", spelling.Count(len(leftOut), "sample"), masker.Text(leftOut[0].Error())))
	}
	if len(choice.Objects) == 0 {
		return errors.New("found no sample that the server takes, and could make none; write one, and give it as --manifests")
	}
	var made []string
	for _, obj := range choice.Objects {
		if file := obj.Source.File; file == "" {
			p.made, made = append(p.made, obj), append(made, obj.Key().String())
		} else if !slices.Contains(p.config.Manifests, file) {
			p.config.Manifests = append(p.config.Manifests, file)
		}
	}
	if p.chosen = choice.Objects; len(p.config.Manifests) > 0 {
		p.tell("samples", strings.Join(p.config.Manifests, ", "), "--manifests")
	}
	if len(made) > 0 {
		p.tell("made", strings.Join(made, ", "), "--manifests")
	}
	if p.config.Alternatives = choice.Alternatives; len(choice.Alternatives) > 0 {
		p.tell("also from", strings.Join(choice.Alternatives, ", "), "alternatives in "+project.FileName)
	}
	if len(choice.Uncovered) > 0 {
		p.note(true, "no sample of "+strings.Join(choice.Uncovered, ", ")+" works here, so what the controller does with those is not explored; give --manifests")
	}
	return nil
}

func (p *sampler) connect() error {
	if p.options.Pool == nil {
		p.refusal = func(scenario.Object) error { return nil }
		return nil
	}
	server, err := p.options.Pool.Acquire(p.ctx)
	if err != nil {
		return exitError{result.ExitInconclusive, err}
	}
	p.release = func() {
		p.options.Pool.Release(server)
		p.refusal, p.release = nil, func() {}
	}
	p.refusal, err = run.Vet(p.ctx, server, p.spec)
	return err
}

func (p *sampler) Refusal(obj scenario.Object) error {
	if p.refusal == nil {
		if err := p.connect(); err != nil {
			return err
		}
	}
	return p.refusal(obj)
}

func (p *sampler) Try(objects scenario.Objects) (outcome samples.Outcome) {
	if p.options.Launcher == nil {
		return outcome
	}
	p.release()
	seen, err := p.try(objects)
	if notStarted, _ := errors.AsType[*run.NotStarted](err); notStarted != nil && notStarted.Other != "" && p.hasOthers {
		p.dropController(notStarted.Other, errors.New(notStarted.Reason))
		return p.Try(objects)
	}
	if mistake, isMistake := errors.AsType[*scenario.Error](err); isMistake {
		if at := slices.IndexFunc(objects, func(obj scenario.Object) bool {
			return obj.Source == mistake.Source && strings.Contains(err.Error(), "cannot apply "+obj.GetKind()+" ")
		}); at >= 0 {
			return samples.Outcome{Refused: &objects[at], Why: err}
		}
	}
	if err != nil || !seen.Completed() {
		return samples.Outcome{Broken: true}
	}
	end := seen.Truth()
	outcome.Present = end.Keys()
	for _, obj := range objects {
		if slices.ContainsFunc(outcome.Present, func(key object.Key) bool {
			return key.GroupKind() == obj.Key().GroupKind() && key.Name == obj.GetName() && seen.Health.Waits(end.Objects[key])
		}) {
			outcome.Waiting = append(outcome.Waiting, obj)
		}
	}
	return outcome
}

func (p *sampler) try(objects scenario.Objects) (*judge.Observation, error) {
	scratch := p.scratch()
	scratch.chosen = objects
	spec, manifests, err := scratch.loadSetup(nil)
	if err != nil {
		return nil, err
	}
	exploration, err := plan.NewExploration(spec, manifests, nil, p.flags.seed)
	if err != nil {
		return nil, err
	}
	return campaign.Try(p.ctx, exploration.Reference().Spec, p.options)
}

// sameNames warns of the manifests that are taken for updates. Many projects keep alternatives under one name.
func sameNames(manifests scenario.Objects) (warnings []string) {
	first := map[object.Key]scenario.Source{}
	for _, obj := range manifests {
		key := obj.Key()
		key.Namespace = cmp.Or(key.Namespace, "default")
		if source, known := first[key]; !known {
			first[key] = obj.Source
		} else if source.File != obj.Source.File && !key.IsBuiltIn() {
			warnings = append(warnings, fmt.Sprintf("%s has the name of %s, and is applied as an update of it; give it as --updates if it is one, or else as one of the alternatives in "+project.FileName,
				obj.Source, source))
		}
	}
	return warnings
}
