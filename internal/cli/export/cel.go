package export

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"

	"github.com/reconverge/reconverge/internal/model/scenario"
)

// kuttlCEL is kuttl's environment, which has no extensions.
var kuttlCEL = sync.OnceValues(func() (*cel.Env, error) { return cel.NewEnv(cel.Variable("self", cel.DynType)) })

// expressionsOf returns CEL that is all true when the checks of an expectation are true of a variable.
func expressionsOf(e scenario.Expectation, variable string, isSecret bool) ([]string, error) {
	var all []string
	for _, label := range slices.Sorted(maps.Keys(e.Object.Labels)) {
		all = append(all, member(variable+".metadata.labels", label)+" == "+strconv.Quote(e.Object.Labels[label]))
	}
	if e.Condition != nil {
		all = append(all, conditionCEL(*e.Condition, variable))
	}
	for _, name := range slices.Sorted(maps.Keys(e.Fields)) {
		want := e.Fields[name]
		if isSecret && name == "stringData" {
			name, want = "data", encoded(want)
		}
		all = append(all, fieldCEL(variable, name, want)...)
	}
	if e.CEL == "" {
		return all, nil
	}
	env, err := kuttlCEL()
	if err != nil {
		return nil, err
	}
	if _, issues := env.Compile(e.CEL); issues.Err() != nil || isSecret && strings.Contains(e.CEL, "stringData") {
		return nil, errors.New("CEL that uses objects, stringData, optional values or an extension, which kuttl's lacks")
	}
	// It has compiled by itself, so it cannot reach outside these brackets. It may end in a comment.
	return append(all, fmt.Sprintf("[%s].all(self,\n  %s\n)", variable, strings.TrimSpace(e.CEL))), nil
}

// conditionCEL matches by type, and refuses a condition that is about an earlier generation.
func conditionCEL(want scenario.Condition, variable string) string {
	match := fmt.Sprintf("c.type == %q && c.status == %q", want.Type, cmp.Or(want.Status, "True"))
	if want.Reason != "" {
		match += fmt.Sprintf(" && c.reason == %q", want.Reason)
	}
	return fmt.Sprintf(`%[1]s.status.conditions.exists(c, %[2]s && (
  !has(%[1]s.metadata.generation) ||
  (has(c.observedGeneration) ? c.observedGeneration >= %[1]s.metadata.generation :
    !has(%[1]s.status.observedGeneration) || %[1]s.status.observedGeneration >= %[1]s.metadata.generation)))`, variable, match)
}

// fieldCEL returns the checks of one field of the map at parent.
func fieldCEL(parent, name string, want any) []string {
	path := member(parent, name)
	checks := valueCEL(path, want)
	if !matchesAbsence(want) {
		return checks
	}
	for i, check := range checks {
		checks[i] = fmt.Sprintf("!(%q in %s) || %s == null || %s", name, parent, path, check)
	}
	return checks
}

func valueCEL(path string, want any) (checks []string) {
	switch want := want.(type) {
	case map[string]any:
		if len(want) == 0 {
			return []string{"type(" + path + ") == map"}
		}
		for _, name := range slices.Sorted(maps.Keys(want)) {
			checks = append(checks, fieldCEL(path, name, want[name])...)
		}
	case []any:
		checks = append(checks, fmt.Sprintf("type(%s) == list && size(%[1]s) == %d", path, len(want)))
		for i, item := range want {
			checks = append(checks, valueCEL(fmt.Sprintf("%s[%d]", path, i), item)...)
		}
	case string:
		checks = append(checks, path+" == "+strconv.Quote(want))
	case float64:
		checks = append(checks, path+" == "+strconv.FormatFloat(want, 'e', -1, 64))
	default:
		literal, _ := json.Marshal(want)
		checks = append(checks, path+" == "+string(literal))
	}
	return checks
}

// matchesAbsence reports whether a missing field passes: null does, and an empty list, and a map of nothing else.
func matchesAbsence(want any) bool {
	switch want := want.(type) {
	case []any:
		return len(want) == 0
	case map[string]any:
		for _, value := range want {
			if !matchesAbsence(value) {
				return false
			}
		}
		return len(want) > 0
	}
	return want == nil
}

var (
	identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	reserved   = strings.Fields("as break const continue else false for function if import in let loop namespace null package return true var void while")
)

func member(path, name string) string {
	if identifier.MatchString(name) && !slices.Contains(reserved, name) {
		return path + "." + name
	}
	return path + "[" + strconv.Quote(name) + "]"
}

// encoded returns a Secret's stringData as its data.
func encoded(value any) any {
	texts, isMap := value.(map[string]any)
	if !isMap {
		return value
	}
	data := maps.Clone(texts)
	for key, value := range texts {
		if text, ok := value.(string); ok {
			data[key] = base64.StdEncoding.EncodeToString([]byte(text))
		}
	}
	return data
}
