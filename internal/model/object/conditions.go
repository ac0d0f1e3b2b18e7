package object

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Condition is a status condition without its records of time and generation.
type Condition struct{ Type, Status, Reason, Message string }

// String gives "Failed/SecretNotFound" for a true condition, and "Ready=False/NoRoute" for another.
func (c Condition) String() string {
	text := c.Type
	if c.Status != "True" {
		text += "=" + c.Status
	}
	if c.Reason != "" && c.Reason != c.Type {
		text += "/" + c.Reason
	}
	return text
}

// Conditions returns the status conditions of obj, which may be nil.
func Conditions(obj *unstructured.Unstructured) []Condition {
	if obj == nil {
		return nil
	}
	field, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "status", "conditions")
	items, _ := field.([]any)
	var conditions []Condition
	for _, item := range items {
		if fields, ok := item.(map[string]any); ok {
			reason, _ := fields["reason"].(string)
			message, _ := fields["message"].(string)
			conditions = append(conditions, Condition{fmt.Sprint(fields["type"]), fmt.Sprint(fields["status"]), reason, message})
		}
	}
	return conditions
}

// IsTrue reports whether obj, which may be nil, has a condition of a type with the status True.
func IsTrue(obj *unstructured.Unstructured, conditionType string) bool {
	return slices.ContainsFunc(Conditions(obj), func(c Condition) bool { return c.Type == conditionType && c.Status == "True" })
}

// The API conventions leave a condition's polarity to its name.
var (
	GoodType = regexp.MustCompile(`Ready|Available|Success|Succeeded|Healthy|Synced|Reconciled|Accepted|Approved|Valid|Programmed`)
	BadType  = regexp.MustCompile(`^Not[A-Z]|Fail|Error|Degraded|Stalled|Pending|Invalid|Unavailable|Unhealthy|Blocked|Denied|Rejected`)
)

// Summary lists the conditions of obj on one line.
func Summary(obj *unstructured.Unstructured) string {
	var parts []string
	for _, condition := range Conditions(obj) {
		parts = append(parts, condition.String())
	}
	return strings.Join(parts, ", ")
}
