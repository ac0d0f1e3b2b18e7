package install_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

func binding(kind, role, namespace string) string {
	return `{apiVersion: rbac.authorization.k8s.io/v1, kind: ` + kind + `, metadata: {name: b}, roleRef: {kind: ClusterRole, name: ` + role + `},
  subjects: [{kind: ServiceAccount, name: operator, namespace: ` + namespace + `}]}`
}

// homeless is a Deployment with no namespace, which takes the fields of its container.
func homeless(container string) string {
	return strings.Replace(deployment("operator", "serviceAccountName: operator, containers: [{name: main, "+container+"}]"), ", namespace: ops", "", 1)
}

func controllerOf(spec scenario.Spec) *install.Pod {
	GinkgoHelper()
	spec, _ = normalized(spec)
	return must(install.PodOf(spec, ""))
}

var _ = Describe("An install as it is shipped", func() {
	It("goes to the namespace that is given, or else that its bindings name", func() {
		spec := installOf(homeless(""), binding("ClusterRoleBinding", "view", "shop"))
		Expect(controllerOf(spec).ServiceAccount()).To(Equal("shop/operator"))
		spec.Namespace = "given"
		Expect(controllerOf(spec).ServiceAccount()).To(Equal("given/operator"))
	})

	DescribeTable("has its samples where it watches", func(want string, manifests ...string) {
		spec := installOf(append(manifests, crd)...)
		spec.Namespace = "shop"
		spec, _ = normalized(spec)
		Expect(install.SampleNamespace(spec, objects(till))).To(Equal(want))
	},
		Entry("by its role", "shop", homeless(""), binding("RoleBinding", "cluster-admin", "shop")),
		Entry("by a variable", "shop", homeless("env: [{name: WATCH_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}]")),
		Entry("or anywhere", "", homeless(""), binding("ClusterRoleBinding", "cluster-admin", "shop")),
	)

	DescribeTable("may run its controller in", func(manifest string) {
		Expect(controllerOf(installOf(manifest)).String()).To(Equal("operator/main"))
	},
		Entry("a DaemonSet", strings.Replace(operator, "Deployment", "DaemonSet", 1)),
		Entry("a StatefulSet", strings.Replace(operator, "Deployment", "StatefulSet", 1)),
		Entry("a ClusterServiceVersion", `{apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, metadata: {name: a},
  spec: {install: {spec: {deployments: [{name: operator, spec: {template: {spec: {containers: [{name: main}]}}}}]}}}}`),
	)

	It("has its placeholders filled with their defaults, or told of", func() {
		spec := installOf(homeless(`args: ["--a=${A:=1}", "--b=${B}"]`))
		Expect(controllerOf(spec).Container.Args).To(Equal([]string{"--a=1", "--b=${B}"}))
		_, notes := normalized(spec)
		Expect(notes).To(ContainElement(HavePrefix("the placeholder B")))
	})

	It("warns of a script in its image, which the subject's arguments replace", func() {
		spec := installOf(homeless("args: [/opt/run.sh]"))
		_, notes := normalized(spec)
		Expect(notes).To(ConsistOf(ContainSubstring("subject.args")))
		spec.Subject.Args = &[]string{}
		Expect(controllerOf(spec).Container.Args).To(BeEmpty())
		_, notes = normalized(spec)
		Expect(notes).To(BeEmpty())
	})
})
