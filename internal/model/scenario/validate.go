package scenario

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/reconverge/reconverge/internal/model/spelling"
)

// Places maps the address of each field of a scenario to where it was written.
type Places map[any]Source

// MapEntry stands for the address of an entry, which has none.
type MapEntry struct {
	MapAddress any
	Key        string
}

// validator keeps the first mistake, so that its checks read as a list.
type validator struct {
	spec *Spec
	// places is the decoder's, or nil for a scenario built in Go.
	places Places
	// here is the innermost place that is known, and step the position of the step that is being checked.
	here Source
	step string
	err  error

	externals, controllers, faults []string
	objects, steps, upgrades       int
	activeStandIns                 []StandIn
	hasFinalizer                   bool
}

// require records a mistake unless ok. field is the address of what is wrong, or nil.
func (v *validator) require(ok bool, field any, format string, args ...any) bool {
	if !ok && v.err == nil {
		at := cmp.Or(v.places[field], v.here)
		if at.Line == 0 && v.step != "" {
			format = v.step + ": " + format
		}
		v.err = at.Errorf(format, args...)
	}
	return ok
}

// enter moves to a place, if it is known, until the result is called.
func (v *validator) enter(source Source) (leave func()) {
	outer := v.here
	v.here = cmp.Or(source, outer)
	return func() { v.here = outer }
}

// oneOf checks a field whose value is one of the choices.
func oneOf[T ~string](v *validator, field *T, name string, choices ...string) {
	if value := string(*field); !slices.Contains(choices, value) {
		v.require(false, field, "unknown %s %q; %s", name, value, spelling.Hint(value, choices...))
	}
}

// Validate returns the first mistake as an [*Error], or nil. A scenario built in Go has no places, and may leave APIVersion and Kind empty.
func (s *Scenario) Validate(places Places) error { return s.ValidateIn(Spec{}, places) }

// ValidateIn is Validate for a scenario that may also name the externals and further controllers of a project.
func (s *Scenario) ValidateIn(project Spec, places Places) error {
	v := &validator{spec: &s.Spec, places: places, here: s.Source}
	v.header(s)
	spec := &s.Spec
	v.objectList(spec.CRDs, "crds", "CustomResourceDefinition")
	v.objectList(spec.Webhooks, "webhooks", "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration")
	v.objectList(spec.Given, "given")
	for i := range spec.Setup {
		v.command(&spec.Setup[i])
		v.require(!spec.Setup[i].Assert, &spec.Setup[i].Assert, "setup comes before the controller starts, so an assert belongs in steps")
	}
	v.objectList(spec.Install, "install")
	v.programs(spec)
	for _, e := range project.Externals {
		v.externals = append(v.externals, e.Name)
	}
	for _, p := range project.Controllers {
		v.controllers = append(v.controllers, p.Name)
	}
	v.standIns(spec.StandIns)
	v.activeStandIns = slices.Concat(spec.ActiveStandIns(), project.ActiveStandIns())
	v.podAnswers(spec)
	v.settings(spec)
	v.run(spec.Steps, "step ")
	v.expectations(spec.Expect)
	v.neverRules(spec.Never)
	if b := spec.Baseline; b != nil {
		v.objectList(b.Given, "given")
		v.run(b.Steps, "baseline step ")
		v.inOneOrder(b.Steps)
	}
	v.comparison(&spec.Compare)
	v.require(len(spec.Given)+len(spec.Steps)+len(spec.Expect)+len(spec.Never) > 0, spec,
		"the scenario does nothing; its spec needs given, steps or expect")
	return v.err
}

// ValidateSurroundings checks only the parts that a configuration can have too: the programs, the stand-ins, and what Pods answer.
func (s *Spec) ValidateSurroundings(places Places) error {
	v := &validator{spec: s, places: places}
	v.programs(s)
	v.standIns(s.StandIns)
	v.podAnswers(s)
	return v.err
}

func (v *validator) header(s *Scenario) {
	inFile := v.places != nil
	v.require(s.APIVersion == APIVersion || s.APIVersion == "" && !inFile, &s.APIVersion, "apiVersion must be %s, not %q", APIVersion, s.APIVersion)
	v.require(s.Kind == Kind || s.Kind == "" && !inFile, &s.Kind, "kind must be %s, not %q", Kind, s.Kind)
	name := s.Metadata.Name
	v.require(strings.TrimSpace(name) != "", &s.Metadata, "the scenario has no metadata.name")
	v.require(len(name) <= 253 && !strings.ContainsFunc(name, unicode.IsControl), &s.Metadata.Name,
		"metadata.name must be one line of at most 253 bytes")
}

func (v *validator) settings(spec *Spec) {
	v.require(spec.Within.Duration >= 0, &spec.Within, "within must not be negative")
	v.require(spec.MaxOrders >= 0 && spec.MaxOrders <= maxMaxOrders, &spec.MaxOrders, "maxOrders must be from 1 to %d", maxMaxOrders)
	v.require(spec.Tries >= 0 && spec.Tries <= maxTries, &spec.Tries, "tries must be from 1 to %d", maxTries)
	if spec.Workloads != "" {
		oneOf(v, &spec.Workloads, "value of workloads", string(WorkloadsManual), string(WorkloadsReady), string(WorkloadsReal))
	}
	for i, sweep := range spec.Sweep {
		oneOf(v, &spec.Sweep[i], "sweep", string(SweepRestart), string(SweepDown), string(SweepKill),
			string(SweepError), string(SweepHold), string(SweepRelist))
		v.require(slices.Index(spec.Sweep, sweep) == i, &spec.Sweep[i], "sweep %s is listed twice", sweep)
	}
}
