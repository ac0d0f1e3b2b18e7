package export

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
)

const (
	apiVersion = "kuttl.dev/v1beta1"
	// commandTimeout, in seconds, only ends a command that hangs.
	commandTimeout = 300
	defaultWithin  = 10 * time.Second
	// library is the first line of every script.
	library = ". ../../" + libFolder + "/case.sh"
)

// testCase turns one order into kuttl's steps.
type testCase struct {
	options  Options
	gaps     *gaps
	kinds    kinds
	shared   scenario.Objects
	scenario *scenario.Scenario
	spec     scenario.Spec

	steps []*step
	// applied holds the last manifest of each object, and nil for one that has since been deleted.
	applied map[object.Key]map[string]any
	// running is true of the controller, and checks once the case has something that can fail.
	running, checks bool
	// patches are files that keep a Secret's values out of the commands that kuttl logs.
	patches []any
}

// step is one index of a case. kuttl runs its script, then applies its objects, then asserts.
type step struct {
	name    string
	script  []string
	sleeps  time.Duration
	objects []any
	assert  map[string]any
}

// run adds a command after all that the case does so far.
func (c *testCase) run(line string) {
	if n := len(c.steps); n == 0 || c.steps[n-1].objects != nil || c.steps[n-1].assert != nil {
		c.steps = append(c.steps, &step{})
	}
	c.last().script = append(c.last().script, line)
}

func (c *testCase) last() *step { return c.steps[len(c.steps)-1] }

// open returns a step to which objects or asserts can be added.
func (c *testCase) open(name string) *step {
	if c.last().assert != nil || c.last().objects != nil {
		c.steps = append(c.steps, &step{})
	}
	c.last().name = name
	return c.last()
}

func (c *testCase) build(order string) (map[string][]byte, error) {
	// Orders that have expectations are held to those, and not also to each other.
	compares := c.spec.Baseline != nil && (c.scenario.Spec.Baseline != nil || len(c.spec.Expect) == 0) && len(c.options.Command) > 0
	if compares && slices.Contains(c.options.Without, "baseline") {
		c.gaps.add(placeOf(c.scenario, "baseline"), "baseline", "the baseline")
		compares = false
	}
	if compares {
		baseline := plan.Run{Spec: c.spec}.BaselineSpec()
		for _, record := range []string{"first", "second"} {
			c.play(baseline)
			c.run("rest 1")
			c.run("record " + record)
		}
	}
	c.play(c.spec)
	if len(c.spec.Expect) == 0 && c.spec.Baseline == nil && len(c.options.Command) > 0 && !slices.Contains(c.options.Without, "restarts") {
		c.restartCheck()
		compares = true
	}
	c.expect(c.spec.Expect, compares)
	if !c.checks {
		c.gaps.add(c.scenario.Source, "", "a scenario with no expectation or baseline left to check: its case could not fail")
	}
	c.run("stop KILL")
	return c.files(order)
}

// restartCheck is all that some replay files check. Its baseline is the state at the deadline, which a restart must not change.
func (c *testCase) restartCheck() {
	c.take(scenario.Step{Wait: &metav1.Duration{Duration: time.Duration(c.within()) * time.Second}})
	c.run("record first")
	c.run("rest 1")
	c.run("record second")
	c.take(scenario.Step{Restart: &scenario.Stop{}})
}

// play sets up a clean cluster, starts the controller and takes the steps.
func (c *testCase) play(spec scenario.Spec) {
	c.applied, c.running = map[object.Key]map[string]any{}, false
	var settings []string
	if account := spec.Subject.ServiceAccount; account != "" {
		settings = append(settings, "account="+quote(strings.Replace(account, "/", ":", 1)))
	}
	if quiet := spec.Subject.Quiet.Duration; quiet > 0 {
		settings = append(settings, "quiet="+seconds(quiet))
	}
	if spec.Workloads == scenario.WorkloadsReady {
		settings = append(settings, "workloads=ready")
	}
	c.run(strings.TrimSpace("begin " + quote(settings...)))
	c.apply("crds", slices.DeleteFunc(slices.Clone(spec.CRDs), func(crd scenario.Object) bool {
		return slices.ContainsFunc(c.shared, func(other scenario.Object) bool { return other.GetName() == crd.GetName() })
	}))
	c.apply("given", spec.Given)
	c.run("start")
	c.running = true
	for _, step := range spec.Steps {
		c.take(step)
	}
}

func (c *testCase) files(order string) (files map[string][]byte, err error) {
	files = map[string][]byte{}
	width := max(2, len(strconv.Itoa(len(c.steps)-1)))
	for i, s := range c.steps {
		var documents []any
		if s.script != nil {
			command := map[string]any{"script": script(s.script...)}
			if s.sleeps > 0 {
				command["timeout"] = commandTimeout + wholeSeconds(s.sleeps)
			}
			documents = append(documents, map[string]any{"apiVersion": apiVersion, "kind": "TestStep", "commands": []any{command}})
		}
		var comments []string
		if i == 0 {
			comments = c.header(order)
		}
		if documents = append(documents, s.objects...); documents != nil {
			name := fmt.Sprintf("%0*d-%s.yaml", width, i, cmp.Or(s.name, "end"))
			if files[name], err = render(comments, documents...); err != nil {
				return nil, err
			}
		}
		if s.assert != nil {
			if files[fmt.Sprintf("%0*d-assert.yaml", width, i)], err = render(nil, s.assert); err != nil {
				return nil, err
			}
		}
	}
	for i, patch := range c.patches {
		if files[patchFile(i)], err = render(nil, patch); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (c *testCase) header(order string) []string {
	lines := []string{"Scenario: " + c.scenario.Metadata.Name, "Order: " + order}
	if description := c.scenario.Metadata.Description; description != "" {
		lines = slices.Insert(lines, 1, description)
	}
	if len(c.options.Without) > 0 {
		lines = append(lines, "Exported without: "+strings.Join(c.options.Without, ", "))
	}
	return lines
}

func (c *testCase) within() int {
	return wholeSeconds(cmp.Or(c.options.Within, c.spec.Within.Duration, defaultWithin))
}

func patchFile(i int) string { return fmt.Sprintf("patch-%d.yaml", i+1) }

func script(lines ...string) string { return library + "\n" + strings.Join(lines, "\n") + "\n" }

func seconds(d time.Duration) string { return strconv.FormatFloat(d.Seconds(), 'f', -1, 64) }

func wholeSeconds(d time.Duration) int { return int(math.Ceil(d.Seconds())) }
