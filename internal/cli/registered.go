package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/reports"
)

// mayRegister reports whether the controller's role lets it create CRDs or webhook configurations.
func (c *completer) mayRegister() bool {
	spec, _, err := c.scratch().loadSetup(nil)
	return err == nil && install.MayRegister(spec.Install)
}

// learnRegistered starts the controller alone, to see which of those it creates. What it created before a failure counts.
func (c *completer) learnRegistered(ctx context.Context, options campaign.Options, say func(string)) {
	spec, _, err := c.scratch().loadSetup(nil)
	if err != nil || options.Launcher == nil || !install.MayRegister(spec.Install) {
		return
	}
	spec.Workloads = scenario.WorkloadsReady
	seen, err := campaign.Try(ctx, spec, options)
	if c.failedAlone = err; seen == nil {
		return
	}
	if err == nil && len(seen.Crashes) > 0 {
		c.failedAlone = errors.New(strings.TrimSpace("it crashed: " + seen.Crashes[0].State + " " + seen.Crashes[0].Site))
	}
	created, end := seen.CreatedCRDs, seen.Truth()
	for _, key := range end.Keys() {
		created = append(created, end.Objects[key])
	}
	parts := install.Registered(created)
	c.registered = install.Parts{CRDs: install.Except(parts.CRDs, spec.CRDs), Webhooks: install.Except(parts.Webhooks, spec.Webhooks)}
	var names []string
	for _, obj := range slices.Concat(c.registered.CRDs, c.registered.Webhooks) {
		names = append(names, obj.Key().String())
	}
	if len(names) > 0 {
		say(reports.Printable("it creates: " + strings.Join(names, ", ")))
	}
}
