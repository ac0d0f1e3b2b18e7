package simulation_test

import (
	"net/http"
	"path/filepath"
	"slices"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/reconverge/reconverge/controller"
	"github.com/reconverge/reconverge/fixtures/specimens"
	"github.com/reconverge/reconverge/fixtures/specimens/apikey"
	"github.com/reconverge/reconverge/fixtures/specimens/conversion"
	"github.com/reconverge/reconverge/harness"
)

// both is one controller, as a program that make build writes and as a manager in this process.
type both struct {
	name    string
	command []string
	suite   harness.Suite
}

func reference() both {
	return both{"apikey-controller", []string{"bin/apikey-controller"}, apiKeySuite(controller.Setup)}
}

func variant(v apikey.Variant) both {
	return both{string(v), []string{"bin/apikey-specimen", string(v)}, apiKeySuite(v.Setup)}
}

func specimen(name specimens.Name, mended bool) both {
	b := both{name: string(name), command: []string{"bin/specimen", string(name), "--webhook-port", "{webhookPort}"}}
	if name == specimens.LostIdentity {
		b.command = append(b.command, "--identity-url", "{external:identity}")
	}
	if mended {
		b.name, b.command = b.name+"-mended", append(b.command, "--mended")
	}
	b.suite = harness.Suite{Scheme: specimens.Scheme(), Setup: func(mgr manager.Manager) error {
		return name.Setup(specimens.Options{Mended: mended, IdentityURL: harness.ExternalURL(mgr, "identity")})(mgr)
	}}
	return b
}

func converting() both {
	b := specimen(specimens.HotLoop, true)
	setUp := b.suite.Setup
	b.command = append(b.command, "--convert")
	b.suite.Setup = func(mgr manager.Manager) error {
		mgr.GetWebhookServer().Register("/convert", http.HandlerFunc(conversion.Serve))
		return setUp(mgr)
	}
	return b
}

type pairing struct {
	both
	file string
}

// pairings puts each scenario that both modes can run with the controllers that it is about.
func pairings() (all []pairing) {
	add := func(b both, patterns ...string) {
		for _, pattern := range patterns {
			files, _ := filepath.Glob("scenarios/" + pattern + ".yaml")
			Expect(files).NotTo(BeEmpty(), pattern)
			for _, file := range files {
				all = append(all, pairing{b, file})
			}
		}
	}
	add(reference(), "apikey/*")
	for _, v := range apikey.Variants() {
		add(variant(v), "apikey/secret-late", "apikey/kuadrant-late")
	}
	for _, name := range specimens.Names() {
		add(specimen(name, false), "specimens/"+string(name)+"*")
		add(specimen(name, true), "specimens/"+string(name)+"*")
	}
	add(specimen(specimens.StaleCache, true), "specimens/faults/outage", "specimens/faults/requests", "specimens/faults/watches")
	add(specimen(specimens.LostIdentity, true), "specimens/faults/external")
	add(specimen(specimens.StatusOnly, true), "specimens/faults/webhook-down")
	add(converting(), "specimens/faults/conversion")
	return all
}

func (p pairing) String() string { return p.name + " in " + p.file }

// isRepresentative chooses the pairings that every conformance run compares. A soak compares all.
func (p pairing) isRepresentative() bool {
	return slices.Contains([]string{
		"apikey-controller in scenarios/apikey/secret-late.yaml",
		"failed-lookup in scenarios/specimens/failed-lookup.yaml",
		"stale-cache in scenarios/specimens/stale-cache.yaml",
		"hot-loop in scenarios/specimens/hot-loop.yaml",
	}, p.String())
}
