package scenarios_test

import (
	"slices"
	"time"

	"github.com/reconverge/reconverge/fixtures/specimens"
	"github.com/reconverge/reconverge/fixtures/specimens/apikey"
	"github.com/reconverge/reconverge/internal/model/result"
)

const (
	referenceProgram      = "bin/apikey-controller"
	apikeySpecimenProgram = "bin/apikey-specimen"
	specimenProgram       = "bin/specimen"
)

// The parts of the suite, which are also labels.
const (
	orderings = "orderings"
	faults    = "faults"
)

// testCase says how a controller must fare in a scenario.
type testCase struct {
	part    string
	subject program
	// scenario is a pattern for files below scenarios/, without .yaml. Those named in except are left out.
	scenario, except string
	// class is that of the one finding wanted, and says is what its message must hold. With no class, all must pass.
	class result.Class
	says  []string
	// twin, if there is one, must pass.
	twin *program
	// replay says that the finding's replay file must also fail on the controller, and pass on the twin.
	replay bool
	// deadline replaces the scenario's deadline and horizon.
	deadline time.Duration
}

// cases are started in this order. Those that share CRDs are together, since changing a server's CRDs is slow,
// and among them the longest come first.
var cases = []testCase{
	{
		part: faults, subject: specimen(specimens.MissingTarget), twin: twinOf(specimens.MissingTarget),
		scenario: "specimens/missing-target-recovery", class: result.Slow, says: []string{"Widget default/demo", "recovers by itself"},
	},
	{
		part: faults, subject: specimen(specimens.MissingTarget), twin: twinOf(specimens.MissingTarget),
		scenario: "specimens/missing-target-progress", class: result.Wedged, says: []string{"ConfigMap default/demo", "absent"},
	},
	{
		part: faults, subject: specimen(specimens.StatusOnly), twin: twinOf(specimens.StatusOnly), replay: true,
		scenario: "specimens/status-only", class: result.LostTrigger, says: []string{"Backend default/database", "status"},
	},
	{
		part: faults, subject: specimen(specimens.FailedLookup), twin: twinOf(specimens.FailedLookup), replay: true,
		scenario: "specimens/failed-lookup", class: result.LostTrigger, says: []string{"ConfigMap default/settings", "list Widget"},
	},
	{
		part: faults, subject: specimen(specimens.LostIdentity), twin: twinOf(specimens.LostIdentity), replay: true,
		scenario: "specimens/lost-identity-killed", class: result.Wedged, says: []string{"AlreadyExists", "POST /identities"},
	},
	{
		part: faults, subject: specimen(specimens.LostIdentity), twin: twinOf(specimens.LostIdentity),
		scenario: "specimens/lost-identity-stripped", class: result.Wedged, says: []string{"AlreadyExists"},
	},
	{
		part: faults, subject: specimen(specimens.MemoryOnly), twin: twinOf(specimens.MemoryOnly),
		scenario: "specimens/memory-only", class: result.Wedged, says: []string{"demo-blue"},
	},
	{
		part: faults, subject: specimen(specimens.StaleCache), twin: twinOf(specimens.StaleCache),
		scenario: "specimens/stale-cache", class: result.Wedged, says: []string{"ConfigMap"},
	},
	{
		part: faults, subject: specimen(specimens.HotLoop), twin: twinOf(specimens.HotLoop),
		scenario: "specimens/hot-loop", class: result.HotLoop, says: []string{"Widget default/demo", "status.passes"},
	},
	{
		part: faults, subject: specimen(specimens.StuckFinalizer), twin: twinOf(specimens.StuckFinalizer),
		scenario: "specimens/stuck-finalizer", class: result.Wedged, says: []string{"Widget default/demo"},
	},

	// Without their triggers, the defects do not show.
	{part: faults, subject: specimen(specimens.LostIdentity), scenario: "specimens/lost-identity-restart"},
	{part: faults, subject: specimen(specimens.StatusOnly), scenario: "specimens/status-only-full-rules"},

	// Each fault fires, and a correct controller outlives it.
	{part: faults, subject: *twinOf(specimens.StaleCache), scenario: "specimens/faults/outage"},
	{part: faults, subject: *twinOf(specimens.StaleCache), scenario: "specimens/faults/requests"},
	{part: faults, subject: *twinOf(specimens.StaleCache), scenario: "specimens/faults/watches"},
	{part: faults, subject: *twinOf(specimens.LostIdentity), scenario: "specimens/faults/external"},
	{part: faults, subject: *twinOf(specimens.StatusOnly), scenario: "specimens/faults/webhook-down"},
	{part: faults, subject: converting, scenario: "specimens/faults/conversion"},

	{
		part: orderings, subject: variant(apikey.NoSecretWatch), twin: &reference, replay: true, deadline: 3 * time.Second,
		scenario: "apikey/secret-late", class: result.LostTrigger, says: []string{"SecretNotFound", "Secret consumer/demo-key-value"},
	},
	{
		part: orderings, subject: variant(apikey.NoKuadrantWatch), twin: &reference, deadline: 3 * time.Second,
		scenario: "apikey/kuadrant-late", class: result.LostTrigger, says: []string{"Kuadrant kuadrant-system/"},
	},
	{part: orderings, subject: variant(apikey.Backoff), scenario: "apikey/secret-late"},
	{part: orderings, subject: variant(apikey.Backoff), scenario: "apikey/kuadrant-late"},
	{part: orderings, subject: reference, scenario: "apikey/*", except: "apikey/faults"},
	{part: faults, subject: reference, scenario: "apikey/faults"},
	{part: faults, subject: replicated, scenario: "apikey/replicated/*"},
}

// program is a controller's command. Its name is also a label.
type program struct {
	name    string
	command []string
}

var (
	reference  = program{"apikey-controller", []string{referenceProgram}}
	replicated = program{"apikey-controller", []string{referenceProgram, "--leader-elect", "--leader-election-namespace", "apikey-system"}}
	converting = program{"hot-loop-mended", append(twinOf(specimens.HotLoop).command, "--convert", "--webhook-port", "{webhookPort}")}
)

func variant(v apikey.Variant) program {
	return program{string(v), []string{apikeySpecimenProgram, string(v)}}
}

func specimen(name specimens.Name) program {
	flags := map[specimens.Name][]string{
		specimens.StatusOnly:   {"--webhook-port", "{webhookPort}"},
		specimens.LostIdentity: {"--identity-url", "{external:identity}"},
	}
	return program{string(name), slices.Concat([]string{specimenProgram, string(name)}, flags[name])}
}

func twinOf(name specimens.Name) *program {
	return &program{string(name) + "-mended", append(specimen(name).command, "--mended")}
}
