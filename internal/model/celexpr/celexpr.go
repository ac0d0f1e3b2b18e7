// Package celexpr compiles and evaluates the CEL expressions of expectations.
package celexpr

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/ext"
)

// costLimit is in CEL's units, of which one is about one comparison.
const costLimit = 5_000_000

var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.Variable("self", cel.DynType),
		cel.Variable("objects", cel.ListType(cel.DynType)),
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true),
		cel.ASTValidators(cel.ValidateRegexLiterals(), cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
		ext.Strings(), ext.Lists(),
	)
})

// Program is a compiled expression. It is safe for concurrent use.
type Program struct {
	// UsesObjects says that the result may depend on other objects than self.
	UsesObjects bool
	program     cel.Program
}

// SyntaxError is the first mistake in an expression.
type SyntaxError struct {
	// Place is a column, with the line if it is not the first.
	Place string
	// Cause may quote the expression.
	Cause string
}

func (e *SyntaxError) Error() string { return e.Place + ": " + e.Cause }

var programs sync.Map

// Compile returns the program for an expression, which it compiles only once.
func Compile(expression string) (*Program, error) {
	if cached, ok := programs.Load(expression); ok {
		return cached.(*Program), nil
	}
	env, err := environment()
	if err != nil {
		return nil, err
	}
	ast, issues := env.Compile(expression)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		place := fmt.Sprintf("column %d", max(first.Location.Column()+1, 1))
		if line := first.Location.Line(); line > 1 {
			place = fmt.Sprintf("line %d, %s", line, place)
		}
		return nil, &SyntaxError{Place: place, Cause: strings.TrimSuffix(first.Message, " (in container '')")}
	}
	if result := ast.OutputType(); !result.IsExactType(cel.BoolType) && !result.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("its result is of type %s, not true or false", result)
	}
	p := &Program{}
	if p.program, err = env.Program(ast, cel.CostLimit(costLimit)); err != nil {
		return nil, err
	}
	for _, reference := range ast.NativeRep().ReferenceMap() {
		p.UsesObjects = p.UsesObjects || strings.TrimPrefix(reference.Name, ".") == "objects"
	}
	programs.Store(expression, p)
	return p, nil
}

// ErrNotBoolean is the error of an expression whose result is neither true nor false.
var ErrNotBoolean = errors.New("the result is not true or false")

// Eval runs the program. It calls objects only if it needs them.
func (p *Program) Eval(self any, objects func() []any) (bool, error) {
	variables := map[string]any{"self": self}
	if p.UsesObjects {
		variables["objects"] = objects()
	}
	value, _, err := p.program.Eval(variables)
	if err != nil {
		return false, err
	}
	result, ok := value.Value().(bool)
	if !ok {
		return false, ErrNotBoolean
	}
	return result, nil
}

// MayHoldSecret reports whether an expression about a kind may spell out a
// Secret's value, so that neither it nor its errors may be quoted.
func MayHoldSecret(kind, expression string) bool {
	if kind, _, _ = strings.Cut(kind, "."); kind == "Secret" {
		return true
	}
	return strings.Contains(expression, "objects") &&
		(strings.Contains(expression, "stringData") || strings.Contains(expression, "Secret") && strings.Contains(expression, "data"))
}
