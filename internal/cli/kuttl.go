package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/input/kuttl"
	"github.com/reconverge/reconverge/internal/input/manifest"
	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/reports"
)

// kuttlCases are the scenarios of kuttl suites.
type kuttlCases struct {
	written, reordered []*scenario.Scenario
	warnings           []string
}

// loadKuttl reads kuttl suites, adds to each case what the settings set up, and prints the warnings.
func loadKuttl(cmd *cobra.Command, c *completer, paths []string) (cases kuttlCases, err error) {
	if len(paths) == 0 {
		return cases, nil
	}
	common, _, err := c.loadSetup(nil)
	if err != nil {
		return cases, err
	}
	// kubebuilder keeps a Service beside its webhook configurations.
	common.Webhooks = slices.DeleteFunc(common.Webhooks, func(obj scenario.Object) bool { return obj.GetKind() == "Service" })
	loaded, err := kuttl.Load(common, paths...)
	if err != nil {
		return cases, err
	}
	cases.warnings = loaded.Warnings
	for _, warning := range loaded.Warnings {
		cmd.PrintErrln("warning:", reports.Printable(warning))
	}
	for _, one := range loaded.Cases {
		cases.written = append(cases.written, one.Written)
		if one.Reordered != nil {
			cases.reordered = append(cases.reordered, one.Reordered)
		}
	}
	if len(cases.written) == 0 {
		return cases, errors.New("no kuttl test case has a step")
	}
	return cases, nil
}

// warned puts the warnings in a report.
func (k kuttlCases) warned(report *result.Report, err error) (*result.Report, error) {
	report.Warnings = slices.Concat(k.warnings, report.Warnings)
	return report, err
}

func (k kuttlCases) explore(ctx context.Context, options campaign.Options) (*result.Report, error) {
	return k.warned(campaign.ExploreTests(ctx, k.written, k.reordered, options))
}

// isKuttl reports whether a path given to run is a kuttl suite. A folder that holds scenarios, even faulty ones, is not.
func isKuttl(cmd *cobra.Command, path string) bool {
	if !kuttl.Is(path) {
		return false
	}
	file := firstScenario(path)
	if file != "" {
		cmd.PrintErrln("warning:", reports.Printable(fmt.Sprintf("%s holds scenarios, such as %s, so its kuttl cases are not run; "+
			"to run them too, also name their kuttl-test.yaml or their own folder", path, file)))
	}
	return file == ""
}

func firstScenario(root string) (found string) {
	isScenario := func(document *yamltree.Node) bool {
		return document.Str("apiVersion") == scenario.APIVersion && document.Str("kind") == scenario.Kind
	}
	_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error { // What cannot be read is for the loaders to report.
		if !manifest.HasDataExtension(path) {
			return nil
		}
		if documents, _ := yamltree.ReadFile(path); slices.ContainsFunc(documents, isScenario) {
			found = path
			return fs.SkipAll
		}
		return nil
	})
	return found
}
