// Package rights compares what a role grants with what a controller asks for.
package rights

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/component-helpers/auth/rbac/validation"
)

// Right is one verb on one resource, such as pods/exec. Any part may be *.
type Right struct{ Verb, Group, Resource string }

// String is the form for sentences and reports: "update deployments/status (apps)".
func (r Right) String() string {
	return strings.TrimSuffix(r.Verb+" "+r.Resource+" ("+r.Group+")", " ()")
}

// Compare orders rights by group, resource and verb.
func (r Right) Compare(other Right) int {
	return cmp.Or(cmp.Compare(r.Group, other.Group), cmp.Compare(r.Resource, other.Resource), cmp.Compare(r.Verb, other.Verb))
}

// Covers reports whether whoever has r has other.
func (r Right) Covers(other Right) bool {
	covers, _ := validation.Covers([]rbacv1.PolicyRule{r.rule()}, []rbacv1.PolicyRule{other.rule()})
	return covers
}

func (r Right) rule() rbacv1.PolicyRule {
	return rbacv1.PolicyRule{Verbs: []string{r.Verb}, APIGroups: []string{r.Group}, Resources: []string{r.Resource}}
}

// In returns the rights in some rules, whatever names those are limited to.
func In(rules []rbacv1.PolicyRule) (all []Right) {
	for _, rule := range rules {
		for _, part := range validation.BreakdownRule(rule) {
			if len(part.Resources) > 0 {
				all = append(all, Right{part.Verbs[0], part.APIGroups[0], part.Resources[0]})
			}
		}
	}
	return Sorted(all)
}

// Sorted returns each right once.
func Sorted(all []Right) []Right {
	return slices.Compact(slices.SortedFunc(slices.Values(all), Right.Compare))
}

// Unused returns the granted rights that cover none of the used ones.
func Unused(granted, used []Right) []Right {
	return slices.DeleteFunc(Sorted(granted), func(r Right) bool { return slices.ContainsFunc(used, r.Covers) })
}

// YAML returns rules that grant the rights, as a list on one line that can be pasted under rules.
func YAML(all []Right) string {
	var rules []string
	for all = Sorted(all); len(all) > 0; {
		first := all[0]
		var verbs []string
		for ; len(all) > 0 && all[0].Group == first.Group && all[0].Resource == first.Resource; all = all[1:] {
			verbs = append(verbs, fmt.Sprintf("%q", all[0].Verb))
		}
		rules = append(rules, fmt.Sprintf("{apiGroups: [%q], resources: [%q], verbs: [%s]}", first.Group, first.Resource, strings.Join(verbs, ", ")))
	}
	return "[" + strings.Join(rules, ", ") + "]"
}

// Denial is what RBAC has refused a user. Namespace is empty at the cluster's scope.
type Denial struct {
	User, Namespace string
	Rights          []Right
}

var (
	lacks     = regexp.MustCompile(`User "([^"]+)" cannot (\S+) resource "([^"]+)" in API group "([^"]*)"(?: in the namespace "([^"]+)")?`)
	escalates = regexp.MustCompile(`user "([^"]+)" \(groups=.*\) is attempting to grant RBAC permissions not currently held`)
	notHeld   = regexp.MustCompile(`\{APIGroups:\[(.*?)\], Resources:\[(.*?)\],(?: ResourceNames:\[.*?\],)? Verbs:\[(.*?)\]\}`)
)

// Denied reads the message of a 403. Admission, quotas and terminating namespaces give that status too, and are no denial.
func Denied(message string) (d Denial, is bool) {
	if found := lacks.FindStringSubmatch(message); found != nil {
		return Denial{found[1], found[5], []Right{{found[2], found[4], found[3]}}}, true
	}
	found := escalates.FindStringSubmatch(message)
	if found == nil {
		return d, false
	}
	words := func(list string) []string { return strings.Split(strings.ReplaceAll(list, `"`, ""), " ") }
	var rules []rbacv1.PolicyRule
	for _, rule := range notHeld.FindAllStringSubmatch(message, -1) {
		rules = append(rules, rbacv1.PolicyRule{APIGroups: words(rule[1]), Resources: words(rule[2]), Verbs: words(rule[3])})
	}
	return Denial{User: found[1], Rights: In(rules)}, len(rules) > 0
}
