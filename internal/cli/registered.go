package cli

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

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

// learnRegistered starts the controller alone, to see which of those it creates. Why that fails is for the exploration to tell.
func (c *completer) learnRegistered(ctx context.Context, options campaign.Options, say func(string)) {
	spec, _, err := c.scratch().loadSetup(nil)
	if err != nil || options.Launcher == nil || !install.MayRegister(spec.Install) {
		return
	}
	spec.Workloads = scenario.WorkloadsReady
	seen, _ := campaign.Try(ctx, spec, options)
	if seen == nil {
		return
	}
	var created []*unstructured.Unstructured
	end := seen.Truth()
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
