package cli

import (
	"cmp"
	"slices"

	"github.com/reconverge/reconverge/internal/input/manifest"
	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// withInstall returns a spec with the project's install, and with the namespace that a chart of it is released in.
func (c *completer) withInstall(spec scenario.Spec, manifests scenario.Objects) (_ scenario.Spec, err error) {
	into := func(namespace string) {
		if err == nil {
			spec.Namespace = namespace
			spec.Install, err = c.installIn(scenariofile.Target{Namespace: namespace, CRDs: spec.CRDs})
		}
	}
	at := slices.IndexFunc(c.config.Install, manifest.IsChart)
	if spec.Namespace != "" || at < 0 || !c.isolatesChart {
		into(spec.Namespace)
		c.warnOfOwnNamespace(spec.Install)
		return spec, err
	}
	// In default it would lie beside the samples, and many exempt their own namespace.
	for _, path := range c.config.Install[at+1:] {
		if manifest.IsChart(path) {
			at = slices.Index(c.config.Install, path) // Those with only CRDs come first.
		}
	}
	own := c.helm.Describe(c.config.Install[at]).Name + "-system"
	if !scenario.IsNamespace(own) {
		own = "operator-system"
	}
	into(own)
	if bound := install.BoundNamespace(spec.Install, own); bound != own {
		into(bound)
	} else if normal, _, failure := install.Normalize(spec); failure == nil && install.SampleNamespace(normal, manifests) == own {
		// It watches only its own, so it goes where the samples are.
		for _, obj := range manifests {
			if !obj.Key().IsBuiltIn() {
				own = cmp.Or(obj.GetNamespace(), own)
			}
		}
		into(own)
	} else if failure != nil && len(spec.Given) > 0 {
		into(cmp.Or(spec.Given[0].GetNamespace(), own)) // What its container lacks may be there.
	}
	return spec, err
}

func (c *completer) warnOfOwnNamespace(objects scenario.Objects) {
	asked := c.flags.install.namespace
	for _, obj := range objects {
		if own := obj.GetNamespace(); asked != "" && own != "" && own != asked && obj.Key().IsKind("Deployment.apps") {
			c.note(true, "--namespace does not move "+obj.Key().String()+", which names its own")
		}
	}
}

// installIn reads the install once for each namespace.
func (c *completer) installIn(target scenariofile.Target) (_ scenario.Objects, err error) {
	if _, known := c.installs[target.Namespace]; !known {
		set := c.config.Set
		if len(c.config.Install) == 0 {
			set = c.library().Unasked(set)
		}
		objects, err := c.read(c.config.Install, c.config.Values, set, target)
		if err != nil {
			return nil, err
		}
		c.installs[target.Namespace] = objects
	}
	return c.installs[target.Namespace], nil
}
