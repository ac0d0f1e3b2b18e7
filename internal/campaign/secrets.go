package campaign

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/model/redact"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/subject"
)

// secrets gathers what is secret in any run, and masks it in all that leaves the campaign.
// Nothing before it may cut a value, since a part of a value is harder to know than the whole.
type secrets struct{ redact.Masker }

func newSecrets(options Options) *secrets {
	s := &secrets{}
	s.Keep(slices.Collect(maps.Keys(options.Accept))...)
	s.Keep(plan.OtherText)
	s.Add(options.Secrets)
	if command, ok := options.Launcher.(subject.Command); ok {
		s.Command(command.Args)
		for _, entry := range command.Env {
			name, value, _ := strings.Cut(entry, "=")
			s.learnVariable(name, value)
		}
	}
	return s
}

func (s *secrets) learnVariable(name, value string) {
	// What is in the file may be secret. Its path is not, and commands in the report may need it.
	if _, err := os.Stat(value); err == nil && filepath.IsAbs(value) {
		return
	}
	values := redact.Values{}
	values.LearnVariable(name, value)
	s.Add(values)
}

// learn takes in what the user wrote for a run. An expectation makes nothing public: it may well spell out a password.
func (s *secrets) learn(spec scenario.Spec) {
	objects, steps := slices.Concat(spec.CRDs, spec.Webhooks, spec.Install, spec.Given), spec.Steps
	if spec.Baseline != nil {
		objects, steps = append(objects, spec.Baseline.Given...), slices.Concat(steps, spec.Baseline.Steps)
	}
	values := redact.Values{}
	expectations := slices.Concat(spec.Expect, spec.Never)
	for i := range spec.Setup {
		steps = append(slices.Clip(steps), scenario.Step{Exec: &spec.Setup[i]})
	}
	for _, step := range steps {
		objects, expectations = append(objects, step.Effect().Objects...), append(expectations, step.Expect...)
		switch {
		case step.Exec != nil:
			for name, value := range step.Exec.Env {
				s.learnVariable(name, value)
			}
		case step.Patch != nil && isSecret(&step.Patch.Object):
			values.LearnData(step.Patch.Merge)
			for _, operation := range step.Patch.JSON {
				path, _ := operation["path"].(string)
				values.LearnPatch(path, operation["value"])
			}
		}
	}
	for _, e := range expectations {
		if isSecret(e.Object) {
			values.LearnData(e.Fields)
		}
	}
	for _, obj := range spec.Install {
		values.LearnContainers(obj.Unstructured)
	}
	for _, program := range spec.Controllers {
		for name, value := range program.Env {
			s.learnVariable(name, value)
		}
	}
	s.Add(values)
	for _, o := range objects {
		if o.Unstructured != nil {
			s.Input(o.Unstructured)
		}
	}
}

func isSecret(ref *scenario.Ref) bool {
	return ref != nil && strings.TrimSuffix(ref.Kind, ".") == "Secret"
}

// report returns a masked copy of a report.
func (s *secrets) report(report *result.Report) *result.Report {
	for _, finding := range slices.Concat(report.Findings, report.Notes, report.Accepted) {
		s.Keep(finding.ID)
	}
	report = redact.Clean(&s.Masker, report)
	for _, findings := range [][]result.Finding{report.Findings, report.Notes, report.Accepted} {
		for i, finding := range findings {
			findings[i].ReplayFile = s.Description(finding.ReplayFile)
			findings[i].ReplayExcerpt = s.Excerpt(findings[i].ReplayFile)
		}
	}
	return report
}

// progress masks what the listener is told.
func (s *secrets) progress(listener result.Progress) result.Progress {
	if listener == nil {
		return nil
	}
	return maskedProgress{listener, &s.Masker}
}

type maskedProgress struct {
	listener result.Progress
	masker   *redact.Masker
}

func (p maskedProgress) Planned(runs int)        { p.listener.Planned(runs) }
func (p maskedProgress) Phase(text string)       { p.listener.Phase(p.masker.Text(text)) }
func (p maskedProgress) Finished(run result.Run) { p.listener.Finished(redact.Clean(p.masker, run)) }

func (p maskedProgress) Found(f result.Finding) {
	f.ReplayFile = p.masker.Description(f.ReplayFile)
	p.listener.Found(redact.Clean(p.masker, f))
}
