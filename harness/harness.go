// Package harness tests a controller-runtime controller from go test: in other
// orders and under faults, on a real API server, in virtual time.
//
// Give a [Suite] the function that sets up your controllers, the one that your
// main calls. Then explore from manifests alone, or run scenarios.
//
// Importing this package raises a module to this module's version of
// controller-runtime. With an older one, use the reconverge command.
package harness

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/subject/simulation"
)

// Suite is a controller and the way to test it. Only Setup is required.
type Suite struct {
	// Setup adds the controllers to a manager that has not started. It is called
	// for every start of the controller, by several runs at once, so it must
	// make all its state afresh.
	Setup func(manager.Manager) error
	// Scheme holds the controller's kinds. All runs share it, so Setup must not add to it.
	// Default: client-go's scheme.Scheme.
	Scheme *runtime.Scheme
	// Configure adjusts the options of each manager, such as its cache's selectors.
	// The harness sets the loggers, listeners and base context, and turns leader election off.
	Configure func(*manager.Options)
	// CRDs are files, folders or kustomizations to install, beside a scenario's own.
	CRDs []string

	// RealTime runs the controller on the real clock, which one that uses sockets
	// needs. Default: only in scenarios with webhooks, external systems or real workloads.
	RealTime bool
	// Workloads is what becomes of workloads in an exploration. Real ones need real time, and bring it.
	// Default: real if the controller makes or reads workloads and runs in real time anyway, and otherwise ready.
	Workloads scenario.Workloads
	// Within is the deadline to converge. Default: the scenario's; or else a timer may take 10m, or 33s in real time, for a note.
	Within time.Duration
	// Seed chooses samples of orders, the values of edits, and schedules.
	Seed int64
	// Schedules is how many seeded orders of watch events and reconciles an exploration adds. Default: none.
	Schedules int
	// Edits give values for the fields that an exploration edits, or leave them out. Default: values from the CRDs' schemas.
	Edits []Edit
	// CachedLookupsFail makes findings of what an exploration sees when a lookup in the cache fails. Default: notes.
	CachedLookupsFail bool
	// Ignore leaves objects or fields out of every comparison of end states.
	Ignore []scenario.Ignore
	// Rules switches judging rules by name. Where a scenario switches one too, its word holds.
	Rules map[string]scenario.RuleMode
	// Healthy names the conditions that say that an object works. Default: a guess from the conditions' wording.
	Healthy []scenario.KindCondition
	// Final names the conditions that by design are never revised, so that they may depend on the order of inputs.
	Final []scenario.KindCondition
	// MinCoverage fails the test if less than this percentage of the planned runs were made. Default: any will do.
	MinCoverage float64
	// Accept gives, by ID, the reason why a finding does not fail the test.
	Accept map[string]string
	// Out is a folder in which each test gets one for its reports and replay files. Default: none are written.
	Out string
}

// Edit is your word on a field that an exploration edits. Exactly one of Values and Skip is set.
type Edit struct {
	// Kind is that of the objects that it is for. Default: any.
	Kind string
	// Field is a path such as spec.image.
	Field string
	// Values are up to four to set it to, each anything that marshals to the field's JSON.
	Values []any
	// Skip leaves the field, and all within it, as the sample has it.
	Skip bool
}

// T is the part of a test that the harness uses. Both [*testing.T] and GinkgoT() have it.
type T interface {
	Context() context.Context
	Name() string
	Helper()
	Logf(format string, args ...any)
	Errorf(format string, args ...any)
}

// Run runs every order and fault of the scenarios. It fails the test on a
// finding, on bad input, and on a run that could not be judged.
func (s Suite) Run(t T, scenarios ...*scenario.Scenario) Report {
	t.Helper()
	return s.test(t, func() (job, error) { return s.running(scenarios) })
}

// RunFiles is [Suite.Run] for scenario files, replay files and folders of them.
func (s Suite) RunFiles(t T, paths ...string) Report {
	t.Helper()
	return s.test(t, func() (job, error) {
		scenarios, err := scenario.Load(paths...)
		if err != nil {
			return job{}, err
		}
		return s.running(scenarios)
	})
}

// Explore looks for bugs with nothing to go on but objects that the controller
// works on. It fails the test as [Suite.Run] does. Of two objects with one
// name, the second is an update of the first.
func (s Suite) Explore(t T, objects scenario.Objects) Report {
	t.Helper()
	return s.test(t, func() (job, error) { return s.exploring(objects) })
}

// ExploreFiles is [Suite.Explore] for manifests in files, folders and kustomizations.
func (s Suite) ExploreFiles(t T, paths ...string) Report {
	t.Helper()
	return s.test(t, func() (job, error) {
		objects, err := scenario.LoadObjects(paths...)
		if err != nil {
			return job{}, err
		}
		return s.exploring(objects)
	})
}

// ExternalURL returns, inside Setup, the URL of the scenario's external system of that name, or "" if it has none.
func ExternalURL(mgr manager.Manager, name string) string { return simulation.ExternalURL(mgr, name) }
