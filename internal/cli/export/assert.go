package export

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/reconverge/reconverge/internal/model/scenario"
)

// assertion is the content of a TestAssert, and the commands for what that cannot say.
type assertion struct {
	refs, expressions []any
	commands          []string
}

// expect holds the case until the expectations are true, and the cluster is like the baseline's if it compares.
func (c *testCase) expect(expectations []scenario.Expectation, compares bool) {
	var a assertion
	for _, e := range expectations {
		if e.External != nil {
			c.gaps.add(e.Source, "externals", "an expectation of the external "+e.External.Name)
		} else if err := a.add(e, c.kinds); err != nil {
			c.gaps.add(e.Source, "expectations", err.Error())
		}
	}
	if compares {
		a.commands = append(a.commands, c.comparison())
	}
	// As a TestAssert's commands, kuttl would kill them at the deadline, however little they had got to do.
	for _, command := range a.commands {
		c.run(fmt.Sprintf("within %d %s", c.within(), command))
		c.last().name = "expect"
		c.last().sleeps += time.Duration(c.within()) * time.Second
	}
	if c.checks = c.checks || a.commands != nil || a.refs != nil; a.refs == nil {
		return
	}
	assert := map[string]any{
		"apiVersion": apiVersion, "kind": "TestAssert", "timeout": c.within(), "resourceRefs": a.refs, "assertAll": a.expressions,
		"collectors": []any{map[string]any{"command": quote("sh", "-c", library+"; failed")}},
	}
	c.open("expect").assert = assert
}

func (a *assertion) add(e scenario.Expectation, kinds kinds) error {
	ref := *e.Object
	kind, err := kinds.find(ref)
	switch checks := e.Condition != nil || len(e.Fields) > 0 || e.CEL != ""; {
	case err != nil:
		return err
	case !checks:
		a.addCount(e, kind)
		return nil
	case !isNamed(ref):
		return fmt.Errorf("checks of every %s: kuttl's CEL sees only named objects", ref)
	case e.Absent || e.Count != nil && *e.Count != 1:
		return errors.New("absent or count beside other checks: kuttl's CEL fails when an object is missing")
	}
	name := fmt.Sprintf("%s%d", strings.ToLower(notInName.ReplaceAllString(kind.Kind, "_")), len(a.refs)+1)
	expressions, err := expressionsOf(e, name, kind.GroupKind().String() == "Secret")
	if err != nil {
		return err
	}
	reference := map[string]any{"apiVersion": kind.GroupVersion().String(), "kind": kind.Kind, "name": ref.Name, "ref": name}
	if ref.Namespace != "" {
		reference["namespace"] = ref.Namespace
	}
	a.refs = append(a.refs, reference)
	for _, expression := range expressions {
		a.expressions = append(a.expressions, map[string]any{"celExpr": expression})
	}
	return nil
}

func (a *assertion) addCount(e scenario.Expectation, kind kind) {
	operator, number := "-ge", 1
	if e.Absent {
		operator, number = "-eq", 0
	} else if e.Count != nil {
		operator, number = "-eq", *e.Count
	}
	where := pattern(scenario.Ref{Namespace: e.Object.Namespace, Name: e.Object.Name})
	a.commands = append(a.commands, quote("count", operator, strconv.Itoa(number), kind.resource(), where, labels.Set(e.Object.Labels).String()))
}

// comparison returns the command that holds the end state against the baseline's.
func (c *testCase) comparison() string {
	selects := func(ref scenario.Ref) string {
		if len(ref.Labels) > 0 {
			c.gaps.add(placeOf(c.scenario, "compare"), "baseline", "a comparison that selects by labels")
		}
		return pattern(ref) + " "
	}
	var only, ignored []string
	for _, ref := range c.spec.Compare.Only {
		only = append(only, selects(ref))
	}
	for _, ignore := range c.spec.Compare.Ignore {
		text := selects(*cmp.Or(ignore.Object, &scenario.Ref{}))
		if ignore.Field != "" {
			text += regexp.QuoteMeta(ignore.Field) + `($|\.|\[)`
		}
		ignored = append(ignored, text)
	}
	return quote("like_baseline", "^("+cmp.Or(strings.Join(only, "|"), ".")+")", "^("+cmp.Or(strings.Join(ignored, "|"), "$")+")")
}
