package kuttl

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	kuttl "github.com/kudobuilder/kuttl/pkg/apis/testharness/v1beta1"

	"github.com/reconverge/reconverge/internal/model/scenario"
)

// variable is one of a TestAssert's resourceRefs.
type variable struct {
	name    string
	ref     scenario.Ref
	visible bool
}

// expressions converts the CEL of a TestAssert.
func (c *conversion) expressions(s *step) (all []scenario.Expectation, err error) {
	var variables []variable
	var declared []cel.EnvOption
	for i, listed := range s.assert.ResourceRefs {
		source := itemSource(s.assertAt, "resourceRefs", i)
		if err := listed.Validate(); err != nil {
			return nil, source.Errorf("%w", err)
		}
		if listed.Ref == "objects" || listed.Ref == "self" && i > 0 {
			return nil, source.Errorf("the ref %s is not supported: a scenario's CEL has that name already", listed.Ref)
		}
		ref := c.placed(scenario.Ref{APIVersion: listed.APIVersion, Kind: listed.Kind, Namespace: listed.Namespace, Name: listed.Name})
		v := variable{listed.Ref, ref, c.isVisible(ref, source)}
		variables, declared = append(variables, v), append(declared, cel.Variable(v.name, cel.DynType))
		if v.visible {
			all = append(all, scenario.Expectation{Object: &ref, Source: source})
		}
	}
	env, err := cel.NewEnv(declared...)
	if err != nil {
		return nil, err
	}
	add := func(list string, first int, alternatives []*kuttl.Assertion) error {
		var texts []string
		for i, alternative := range alternatives {
			if alternative == nil {
				alternative = &kuttl.Assertion{}
			}
			if _, issues := env.Compile(alternative.CELExpression); issues.Err() != nil {
				return itemSource(s.assertAt, list, first+i).Errorf("celExpr does not compile: %s", issues.Errors()[0].Message)
			}
			// It may end in a comment.
			texts = append(texts, "("+alternative.CELExpression+"\n)")
		}
		e, err := bound(strings.Join(texts, " || "), variables, itemSource(s.assertAt, list, first))
		all = append(all, e...)
		return err
	}
	for i := range s.assert.AssertAll {
		if err := add("assertAll", i, s.assert.AssertAll[i:i+1]); err != nil {
			return nil, err
		}
	}
	if len(s.assert.AssertAny) > 0 {
		err = add("assertAny", 0, s.assert.AssertAny)
	}
	return all, err
}

// bound returns the expectation that an expression is true with its variables bound, or none if one of those cannot be seen.
func bound(expression string, variables []variable, source scenario.Source) ([]scenario.Expectation, error) {
	used := slices.DeleteFunc(slices.Clone(variables), func(v variable) bool {
		return !regexp.MustCompile(`\b` + regexp.QuoteMeta(v.name) + `\b`).MatchString(expression)
	})
	if len(used) == 0 {
		return nil, source.Errorf("an expression that uses none of the resourceRefs is not supported")
	}
	if slices.ContainsFunc(used, func(v variable) bool { return !v.visible }) {
		return nil, nil
	}
	for _, v := range used[1:] {
		expression = fmt.Sprintf("objects.exists(%s, %s && (%s))", v.name, strings.Join(selects(v.name, v.ref), " && "), expression)
	}
	return []scenario.Expectation{{Object: &used[0].ref, CEL: fmt.Sprintf("[self].all(%s, %s)", used[0].name, expression), Source: source}}, nil
}
