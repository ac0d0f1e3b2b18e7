package scenariofile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/model/redact"
)

// A secret value of --set is in no file to refer to. So a replay file has its key alone, and the user gives it again.

// assignment matches up to a comma that is neither escaped nor in a list.
var assignment = regexp.MustCompile(`(?s)(?:\\.|=\{(?:\\.|[^\\}])*\}|[^,])+`)

// single parts what Helm takes as a=1,b=2.
func single(set ...string) (all []string) {
	for _, several := range set {
		all = append(all, assignment.FindAllString(several, -1)...)
	}
	return all
}

func keyOf(assignment string) string {
	key, _, _ := strings.Cut(assignment, "=")
	return key
}

// Keys returns those of Helm's assignments.
func Keys(set ...string) (keys []string) {
	for _, assignment := range single(set...) {
		keys = append(keys, keyOf(assignment))
	}
	return keys
}

func isSecret(assignment string, secrets *redact.Masker) bool {
	_, value, _ := strings.Cut(assignment, "=")
	return len(secrets.Find(value))+len(secrets.Find(strings.ReplaceAll(value, `\`, ""))) > 0
}

// WithoutSecrets returns assignments one by one, with only the key of each that has a secret value.
func WithoutSecrets(set []string, secrets *redact.Masker) []string {
	set = single(set...)
	for i, assignment := range set {
		if isSecret(assignment, secrets) {
			set[i] = keyOf(assignment)
		}
	}
	return set
}

// WithoutAnswered drops each lone key that another assignment gives a value, as one added to a pasted command does.
func WithoutAnswered(set []string) []string {
	return slices.DeleteFunc(slices.Clone(set), func(key string) bool { return lookUp(set, key) != "" })
}

// lookUp returns the last assignment to a key, or "".
func lookUp(set []string, key string) string {
	for _, assignment := range slices.Backward(single(set...)) {
		if assignment != key && keyOf(assignment) == key {
			return assignment
		}
	}
	return ""
}

// answer gives its value to each key that stands alone.
func (l *Library) answer(set []string) ([]string, error) {
	set = slices.Clone(set)
	for i, key := range set {
		if strings.Contains(key, "=") {
			continue
		}
		if set[i] = lookUp(l.Set, key); set[i] == "" {
			return nil, fmt.Errorf("the value of %s is secret, so this file lacks it; give --set %[1]s=VALUE", key)
		}
		l.asked = append(l.asked, key)
	}
	return set, nil
}

// Unasked returns the assignments that no scenario has asked for.
func (l *Library) Unasked(set []string) []string {
	return slices.DeleteFunc(slices.Clone(set), func(several string) bool {
		return slices.ContainsFunc(Keys(several), func(key string) bool { return slices.Contains(l.asked, key) })
	})
}

// Withheld returns the keys that replay files have been written with alone.
func (l *Library) Withheld() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(l.withheld)))
}
