package install_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/webhook"
)

var _ = Describe("A container", func() {
	several := func() scenario.Spec {
		return installOf(deployment("a", "serviceAccountName: first, containers: [{name: main}]"), deployment("b", "containers: [{name: main}, {name: side}]"))
	}

	DescribeTable("is chosen by", func(name, want string) {
		Expect(must(install.PodOf(several(), name)).String()).To(Equal(want))
	}, Entry("its Deployment", "a", "a/main"), Entry("its name", "side", "b/side"), Entry("both", "b/main", "b/main"))

	DescribeTable("is not guessed", func(name, choices string) {
		Expect(install.PodOf(several(), name)).Error().To(MatchError(And(HavePrefix("all.yaml:"), ContainSubstring(choices))))
	}, Entry("with no name", "", "a/main, b/main, b/side"), Entry("among namesakes", "main", "a/main, b/main"),
		Entry("in a Deployment with several", "b", "one of b/main, b/side"), Entry("from an unknown name", "a/side", "it has a/main"))

	It("is the one that no further controller has", func() {
		spec := several()
		spec.Controllers = []scenario.Program{{Name: "other", Container: "side"}}
		Expect(must(install.PodOf(spec, "")).ServiceAccount()).To(Equal("ops/first"))
		Expect(must(install.PodOf(spec, "side")).ServiceAccount()).To(Equal("ops/default"))
		spec.Controllers[0].Container = "none"
		_, _, err := install.Normalize(spec)
		Expect(err).To(MatchError(ContainSubstring(`controller "other"`)))
		spec.Install = nil
		_, _, err = install.Normalize(spec)
		Expect(err).To(MatchError(ContainSubstring("there is no install")))
	})

	It("gets what a kubelet would give it", func() {
		pod := must(install.PodOf(installOf(
			`{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: ops}, data: {A: from-map, B: b}}`,
			`{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: ops}, data: {one: b25l}, stringData: {two: two}}`,
			deployment("operator", `containers: [{name: main, args: ["$(A) $$(A) $(UNSET) {port}"], resources: {limits: {cpu: 250m, memory: 64Mi}},
  envFrom: [{configMapRef: {name: c}}, {prefix: S_, secretRef: {name: s}}, {secretRef: {name: gone, optional: true}}],
  env: [{name: A, value: "$(B)$(S_one)"}, {name: OPTIONAL, valueFrom: {secretKeyRef: {name: s, key: gone, optional: true}}},
    {name: APP, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}}, {name: CPUS, valueFrom: {resourceFieldRef: {resource: limits.cpu}}},
    {name: MEMORY, valueFrom: {resourceFieldRef: {resource: requests.memory, divisor: 1Mi}}}],
  volumeMounts: [{name: all, mountPath: /all/}, {name: scratch, mountPath: /s, subPathExpr: "$(APP)"}]}],
  volumes: [{name: scratch, emptyDir: {}}, {name: unused, secret: {secretName: gone}}, {name: all, projected: {defaultMode: 0440, sources: [
    {secret: {name: s, items: [{key: two, path: in/two, mode: 0755}]}}, {serviceAccountToken: {path: token}}, {configMap: {name: kube-root-ca.crt}},
    {downwardAPI: {items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}]}}]}}]`)), ""))
		launch := must(pod.Launch(install.Node{Token: []byte("t"), Authority: []byte("ca")}, 0))
		Expect(launch.Args).To(Equal([]string{"bone $(A) $(UNSET) {port}"}))
		Expect(launch.Env).To(ConsistOf("A=bone", "B=b", "S_one=one", "S_two=two", "APP=operator", "CPUS=1", "MEMORY=64"))
		file := func(content string) install.File { return install.File{Content: []byte(content), Mode: 0o440} }
		Expect(launch.Volumes).To(Equal(map[string]install.Files{"scratch": {}, "all": {
			"in/two": {Content: []byte("two"), Mode: 0o755}, "token": file("t"), "ca.crt": file("ca"), "labels": file(`app="operator"`),
		}}))
		Expect(launch.Mounts).To(HaveExactElements(HaveField("MountPath", "/all"), HaveField("SubPath", "operator")))
	})

	It("finds its own Pod only if it is told the name, and no node would run it", func() {
		told := installOf(deployment("operator", "containers: [{name: main, env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}]"))
		placed := must(install.Place(told, webhook.KeyPair{}, false)).Scaffolding
		Expect(names(placed)).To(HaveExactElements("Deployment operator", HavePrefix("ReplicaSet operator-"), "Pod "+must(install.PodOf(told, "")).Name(0)))
		Expect(object.Field[bool](placed[0].Object, "spec", "paused")).To(BeTrue())
		Expect(must(install.Place(told, webhook.KeyPair{}, true)).Scaffolding).To(HaveLen(1))
		Expect(must(install.Place(installOf(operator), webhook.KeyPair{}, false)).Scaffolding).To(HaveLen(1))
	})
})
