package matrix_test

import (
	"encoding/json"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/reconverge/reconverge/fixtures/operator"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// underRole runs the operator with all that it needs and a right to spare, but for the given ones, such as "create services".
func (t *trial) underRole(i invocation, lacking ...string) invocation {
	var rules []map[string][]string
	for resource, group := range map[string]string{
		"secrets": "", "configmaps": "", "services": "", "deployments": "apps", "leases": "coordination.k8s.io",
		"widgets": "operator.reconverge.dev", "widgets/status": "operator.reconverge.dev", "widgets/finalizers": "operator.reconverge.dev", "backends": "operator.reconverge.dev",
	} {
		verbs := slices.DeleteFunc([]string{"get", "list", "watch", "create", "update", "patch", "delete"}, func(verb string) bool { return slices.Contains(lacking, verb+" "+resource) })
		rules = append(rules, map[string][]string{"apiGroups": {group}, "resources": {resource}, "verbs": verbs})
	}
	written, err := json.Marshal(rules)
	t.Expect(err).NotTo(HaveOccurred())
	i.shape = func(spec *scenario.Spec) {
		spec.Subject.ServiceAccount = "default/operator"
		for _, text := range []string{
			`kind: ClusterRole, rules: ` + string(written),
			`kind: ClusterRoleBinding, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: operator}, subjects: [{kind: ServiceAccount, name: operator, namespace: default}]`,
		} {
			obj := &unstructured.Unstructured{}
			t.Expect(yaml.Unmarshal([]byte(`{apiVersion: rbac.authorization.k8s.io/v1, metadata: {name: operator}, `+text+`}`), obj)).To(Succeed())
			spec.Given = append(spec.Given, scenario.Object{Unstructured: obj})
		}
	}
	return i
}

var _ = Describe("Under its own role,", Label("conformance", "roles"), func() {
	for right, i := range map[string]invocation{
		"create services":      {},
		"patch widgets/status": {},
		"list secrets":         {args: []string{"--plain-lists"}},
		"watch backends":       {},
		"update configmaps":    {runs: runsOf("memory-set-once")},
	} {
		itAhead("a controller that may not "+right+" is forbidden", func(t *trial) {
			verb, resource, _ := strings.Cut(right, " ")
			report := t.explore(t.underRole(i, right))
			t.Expect(report.Findings).To(ConsistOf(aFinding(result.Forbidden, "Its role", right, `resources: \["`+resource+`"\], verbs: \["`+verb+`"\]`)))
			t.Expect(report.ExitStatus()).To(Equal(result.ExitFindings))
		})
	}

	itAhead("a role that may create in a group with no CRD gets a warning", func(t *trial) {
		i := t.underRole(invocation{})
		t.Expect(t.expectPass(i).Warnings).To(BeEmpty())
		ownRole := i.shape
		i.shape = func(spec *scenario.Spec) {
			ownRole(spec)
			role := spec.Given[0].Object
			for group, verb := range map[string]string{"certificates.example.com": "create", "read.example.com": "list", "extensions": "create", "*": "create"} {
				role["rules"] = append(role["rules"].([]any), map[string]any{"apiGroups": []any{group}, "resources": []any{"things"}, "verbs": []any{verb}})
			}
		}
		t.Expect(t.expectPass(i).Warnings).To(ConsistOf(ContainSubstring("the cluster lacks: certificates.example.com. ")))
	})

	itAhead("a controller that exits for want of a right is forbidden", func(t *trial) {
		report := t.explore(t.underRole(invocation{defects: "needs-namespaces"}))
		t.Expect(report.Findings).To(ConsistOf(aFinding(result.Forbidden, "Its role", "list namespaces", "cannot get to work")))
	})

	itAhead("a probe that it shrugs off is no finding, and the rights that it never used are listed", func(t *trial) {
		report := t.expectPass(t.underRole(invocation{defects: "probes-namespaces", runs: runsOf("memory-set-once")}))
		t.Expect(report.Notes).To(BeEmpty())
		t.Expect(report.Reference.Refused).To(ContainElement(ContainSubstring("namespaces")))
		t.Expect(report.UnusedRights).To(ContainElements("delete backends (operator.reconverge.dev)", "get leases (coordination.k8s.io)"))
		t.Expect(report.UnusedRights).NotTo(ContainElement(BeElementOf("update configmaps", "list secrets", "update widgets/finalizers (operator.reconverge.dev)")))
	})

	itAhead("a right that only OpenShift asks for is a note", func(t *trial) {
		report := t.expectPass(t.underRole(invocation{}, "update widgets/finalizers"))
		t.Expect(report.Notes).To(ConsistOf(And(HaveField("Rule", "owner-permission"), saying(`resources: \["widgets/finalizers"\], verbs: \["update"\]`))))
	})
})

func beside(provider ...string) invocation {
	return invocation{manifests: "provided.yaml", shape: func(spec *scenario.Spec) {
		spec.Controllers = []scenario.Program{{Name: "provider", Command: append([]string{program, "provide"}, provider...)}}
	}}
}

var _ = Describe("Beside another controller,", Label("conformance", "controllers"), func() {
	late, relabelled := operator.Run{Order: "the given order", Fault: "provider starts late"}, operator.Run{Order: "labels of Backend database late"}

	itAhead("two correct ones pass, whichever starts late or restarts", func(t *trial) {
		i := beside()
		i.runs = []operator.Run{late, relabelled, {Order: late.Order, Fault: "provider restarts"}, {Order: late.Order, Fault: "the controller starts late"}, {Order: relabelled.Order, Fault: "while provider is down"}}
		t.Expect(t.expectPass(i).Reference.Inputs).To(ContainElement(HaveField("Conditions", "Ready/Available")))
	})

	itAhead("a write of the other that wakes nothing is the trigger", func(t *trial) {
		i := beside()
		i.defects, i.runs = "backend-status-ignored", []operator.Run{late}
		t.Expect(t.explore(i).Findings).To(ConsistOf(aFinding(result.LostTrigger, "Backend updated by provider", "BackendNotReady")))
	})

	itAhead("a bug of the other is put down to it", func(t *trial) {
		i := beside("--ignores-updates")
		i.runs = []operator.Run{relabelled}
		t.Expect(t.explore(i).Findings).To(ConsistOf(And(HaveField("Class", result.LostTrigger), saying("one of provider does", "It is provider that writes status.endpoint of Backend"))))
	})
})
