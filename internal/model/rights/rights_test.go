package rights_test

import (
	"math/rand/v2"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/reconverge/reconverge/internal/model/rights"
)

func TestRights(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "rights")
}

func right(verb, group, resource string) rights.Right {
	return rights.Right{Verb: verb, Group: group, Resource: resource}
}

var _ = It("The YAML of some rights grants just those", func() {
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(words ...string) string { return words[random.IntN(len(words))] }
	for range 100 {
		var some []rights.Right
		for range 1 + random.IntN(8) {
			some = append(some, right(pick("get", "update", "*"), pick("", "apps"), pick("pods", "pods/exec", "*")))
		}
		var rules []rbacv1.PolicyRule
		Expect(yaml.UnmarshalStrict([]byte(rights.YAML(some)), &rules)).To(Succeed())
		Expect(rights.In(rules)).To(Equal(rights.Sorted(some)))
	}
})

var _ = It("A wildcard is used if anything under it is", func() {
	granted := []rights.Right{right("*", "", "pods"), right("get", "apps", "*"), right("get", "", "pods/log")}
	Expect(rights.Unused(granted, []rights.Right{right("list", "", "pods")})).To(ConsistOf(granted[1:]))
})

var _ = DescribeTable("A 403", func(message string, want ...rights.Right) {
	denial, is := rights.Denied(message)
	Expect(is).To(Equal(len(want) > 0))
	Expect(denial.Rights).To(ConsistOf(want))
},
	Entry("of RBAC names the right", `pods "a" is forbidden: User "u" cannot create resource "pods/exec" in API group "" in the namespace "n"`, right("create", "", "pods/exec")),
	Entry("of an escalation names the rights that were to be handed on",
		`roles.rbac.authorization.k8s.io "r" is forbidden: user "u" (groups=["a" "b"]) is attempting to grant RBAC permissions not currently held:`+"\n"+
			`{APIGroups:[""], Resources:["endpoints"], Verbs:["get" "list"]}`, right("get", "", "endpoints"), right("list", "", "endpoints")),
	Entry("of admission is no denial", `configmaps "a" is forbidden: unable to create new content in namespace n because it is being terminated`),
)
