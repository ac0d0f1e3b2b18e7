package cluster_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/reconverge/reconverge/internal/input/manifest"
	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/object"
)

var _ = Describe("The output of kubectl get", func() {
	service := func(name, spec string) *unstructured.Unstructured {
		return parse(`{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {%s}}`, name, spec)
	}
	specOf := func(name string) any { return synced()["Service/default/"+name].Object["spec"] }

	DescribeTable("is accepted for a Service, also a second time", func(spec string) {
		Expect(c.Writer.Apply(ctx, service("holder", "type: NodePort, clusterIP: 10.0.0.7, ports: [{port: 80, nodePort: 30007}]"))).To(Succeed())
		Expect(c.Writer.Apply(ctx, service("s", spec))).To(Succeed())
		first := specOf("s")
		Expect(c.Writer.Apply(ctx, service("s", spec))).To(Succeed())
		Expect(specOf("s")).To(Equal(first))
	},
		Entry("from another range", "clusterIP: 10.96.143.17, clusterIPs: [10.96.143.17], ipFamilies: [IPv4], ipFamilyPolicy: SingleStack, ports: [port: 80]"),
		Entry("of IPv6", "clusterIP: 'fd00::5', clusterIPs: ['fd00::5'], ipFamilies: [IPv6], ipFamilyPolicy: SingleStack, ports: [port: 80]"),
		Entry("of two families", "clusterIP: 10.0.0.9, clusterIPs: [10.0.0.9, 'fd00::5'], ipFamilies: [IPv4, IPv6], ipFamilyPolicy: RequireDualStack, ports: [port: 80]"),
		Entry("that prefers two", "clusterIP: 10.96.0.9, clusterIPs: [10.96.0.9, 'fd00::5'], ipFamilies: [IPv4, IPv6], ipFamilyPolicy: PreferDualStack, ports: [port: 80]"),
		Entry("that is headless", "clusterIP: None, clusterIPs: [None], selector: {a: b}, ipFamilies: [IPv6], ipFamilyPolicy: SingleStack"),
		Entry("whose address and port are taken", "type: NodePort, clusterIP: 10.0.0.7, ports: [{port: 80, nodePort: 30007}]"),
		Entry("with ports from another range", "type: LoadBalancer, externalTrafficPolicy: Local, healthCheckNodePort: 8081, ports: [{port: 80, nodePort: 8080}]"),
	)

	It("keeps what the server can grant, and is still refused for a mistake", func() {
		Expect(c.Writer.Apply(ctx, service("s", "type: NodePort, clusterIP: 10.96.0.1, ports: [{port: 80, nodePort: 30080}]"))).To(Succeed())
		Expect(specOf("s")).To(HaveKeyWithValue("ports", ConsistOf(HaveKeyWithValue("nodePort", BeEquivalentTo(30080)))))
		Expect(c.Writer.Apply(ctx, service("t", "clusterIP: none, ports: [port: 80]"))).To(MatchError(ContainSubstring("clusterIP")))
		Expect(c.Writer.Apply(ctx, service("t", "type: NodePort, ports: [{port: 80, nodePort: 300800}]"))).To(MatchError(ContainSubstring("nodePort")))
	})

	const pod = `spec: {restartPolicy: Never, containers: [{name: c, image: i}]}`
	const template = `selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}`

	It("is accepted for what the server fills in", func() {
		for _, text := range []string{
			`apiVersion: batch/v1, kind: Job, spec: {template: {` + pod + `}}`,
			`apiVersion: batch/v1, kind: CronJob, spec: {schedule: '@daily', jobTemplate: {spec: {template: {` + pod + `}}}}`,
			`apiVersion: apps/v1, kind: Deployment, spec: {` + template + `}`,
			`apiVersion: apps/v1, kind: DaemonSet, spec: {` + template + `}`,
			`apiVersion: apps/v1, kind: StatefulSet, spec: {` + template + `}`,
			`apiVersion: v1, kind: Pod, ` + pod,
			`apiVersion: v1, kind: Service, spec: {type: LoadBalancer, ports: [port: 80]}`,
			`apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`,
			`apiVersion: v1, kind: Namespace`,
		} {
			mustApply(`{metadata: {name: a}, %s}`, text)
		}
		exported := synced()
		Expect(c.Cleaner.Reset(ctx)).To(Succeed())
		for path, obj := range exported {
			loaded := must(manifest.FromNode(must(yamltree.Parse(path, must(yaml.Marshal(obj.Object))))[0]))[0]
			for range 2 {
				Expect(c.Writer.Apply(ctx, loaded.Unstructured)).To(Succeed(), object.KeyOf(obj).String())
			}
		}
		Expect(synced()).To(HaveLen(len(exported)))
	})
})
