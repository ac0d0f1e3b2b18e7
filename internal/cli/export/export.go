// Package export writes scenarios as a suite that stock kuttl runs.
package export

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
)

//go:embed sh
var scripts embed.FS

// Options say how scenarios are exported. The zero value works.
type Options struct {
	// Dir is where the suite will be, which its commands find their way back from.
	Dir string
	// Command starts the controller, afresh for each case. Default: one is already running.
	Command []string
	// Env holds NAME=VALUE additions to the controller's environment.
	Env []string
	// Seed chooses the sample of orders.
	Seed int64
	// Within overrides the deadline of the asserts.
	Within time.Duration
	// Without names the [Features] to leave out and not refuse.
	Without []string
}

// Suite is a kuttl suite that is not yet on disk.
type Suite struct {
	// Files are keyed by their paths in the suite, with slashes.
	Files map[string][]byte
	// Cases are the names that kuttl's --test takes.
	Cases []string
	// Notes say what was left out.
	Notes []string
}

// New makes a case of each order of the scenarios. Its error names all that kuttl cannot express.
func New(scenarios []*scenario.Scenario, options Options) (*Suite, error) {
	for _, name := range options.Without {
		if !slices.Contains(Features, name) {
			return nil, fmt.Errorf("--without takes %s, not %q", strings.Join(Features, ", "), name)
		}
	}
	suite := &Suite{Files: map[string][]byte{}}
	shared := sharedCRDs(scenarios)
	if err := suite.addFrame(shared, options); err != nil {
		return nil, err
	}
	gaps := &gaps{without: options.Without}
	for _, s := range scenarios {
		if err := suite.addScenario(s, shared, gaps, options); err != nil {
			return nil, err
		}
	}
	suite.Notes = append(suite.Notes, gaps.notes()...)
	return suite, gaps.err()
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// slug returns text as a name for a file, in which kuttl allows no dot.
func slug(text string, longest int) string {
	text = strings.ToLower(notInName.ReplaceAllString(text, "-"))
	return strings.Trim(text[:min(len(text), longest)], "-")
}

func (s *Suite) addScenario(from *scenario.Scenario, shared scenario.Objects, gaps *gaps, options Options) error {
	gaps.checkSpec(from, options)
	runs, total := plan.Orders(from, options.Seed)
	if !total.IsInt64() || total.Int64() > int64(len(runs)) {
		s.Notes = append(s.Notes, fmt.Sprintf("%s: %d of its %s orders are exported; maxOrders and --seed choose them", from.Source, len(runs), total))
	}
	kinds := kindsOf(from.Spec)
	for i, run := range runs {
		name := slug(from.Metadata.Name, 100)
		if len(runs) > 1 {
			// kuttl's --test takes a pattern, so order-1 would also run order-10.
			name += fmt.Sprintf("-order-%0*d", len(strconv.Itoa(len(runs))), i+1)
		}
		if name == "" || slices.Contains(s.Cases, name) {
			return from.Source.Errorf("the name %q gives its case no folder of its own; rename the scenario", from.Metadata.Name)
		}
		s.Cases = append(s.Cases, name)
		c := &testCase{options: options, gaps: gaps, kinds: kinds, shared: shared, scenario: from, spec: run.Spec}
		files, err := c.build(run.Order)
		if err != nil {
			return from.Source.Errorf("%w", err)
		}
		for file, content := range files {
			s.Files[path.Join(casesFolder, name, file)] = content
		}
	}
	return nil
}

// addFrame adds the files that all cases share.
func (s *Suite) addFrame(crds scenario.Objects, options Options) (err error) {
	entries, _ := fs.ReadDir(scripts, "sh")
	for _, entry := range entries {
		content, _ := scripts.ReadFile(path.Join("sh", entry.Name()))
		s.Files[path.Join(libFolder, entry.Name())] = append([]byte(marker), content...)
	}
	if len(options.Command) > 0 {
		script, err := commandScript(options)
		if err != nil {
			return err
		}
		s.Files[path.Join(libFolder, "command.sh")] = []byte(marker + script)
	}
	config := map[string]any{
		"apiVersion": apiVersion, "kind": "TestSuite", "testDirs": []string{casesFolder}, "startControlPlane": true,
		"namespace": "default", "parallel": 1, "timeout": commandTimeout, "suppress": []string{"events"},
	}
	if len(crds) > 0 {
		config["crdDir"] = crdsFolder
		var documents []any
		for _, crd := range crds {
			documents = append(documents, crd.Object)
		}
		if s.Files[path.Join(crdsFolder, "crds.yaml")], err = render(nil, documents...); err != nil {
			return err
		}
	}
	s.Files[configFile], err = render([]string{
		"Run it in this folder, with KUBEBUILDER_ASSETS set: kubectl kuttl test",
		"Cases must take turns: one at work would wake the controller for another, and hide what it missed.",
	}, config)
	return err
}

// sharedCRDs returns those that every scenario has and leaves alone, which kuttl can install once.
func sharedCRDs(scenarios []*scenario.Scenario) scenario.Objects {
	shared := map[string]scenario.Object{}
	for i, s := range scenarios {
		own := map[string]scenario.Object{}
		for _, crd := range s.Spec.CRDs {
			own[crd.GetName()] = crd
		}
		if i == 0 {
			shared = own
		}
		maps.DeleteFunc(shared, func(name string, crd scenario.Object) bool {
			return touchesCRDs(s.Spec) || !reflect.DeepEqual(own[name].Unstructured, crd.Unstructured)
		})
	}
	return slices.SortedFunc(maps.Values(shared), func(a, b scenario.Object) int { return strings.Compare(a.GetName(), b.GetName()) })
}

func touchesCRDs(spec scenario.Spec) (found bool) {
	visit(spec, func(obj scenario.Object) { found = found || obj.GetKind() == crdKind }, func(ref scenario.Ref) {
		found = found || strings.HasPrefix(ref.Kind, crdKind)
	})
	return found
}

// visit calls its functions with what a spec gives, applies, patches and deletes.
func visit(spec scenario.Spec, object func(scenario.Object), ref func(scenario.Ref)) {
	objects := slices.Clone(spec.Given)
	for _, step := range spec.Steps {
		objects = append(objects, step.Effect().Objects...)
		for _, written := range step.Effect().Refs {
			ref(written)
		}
		visit(scenario.Spec{Steps: slices.Concat(step.AnyOrder, step.Sequence)}, object, ref)
	}
	for _, obj := range objects {
		object(obj)
	}
	if spec.Baseline != nil {
		visit(scenario.Spec{Given: spec.Baseline.Given, Steps: spec.Baseline.Steps}, object, ref)
	}
}
