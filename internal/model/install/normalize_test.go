package install_test

import (
	"encoding/base64"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/webhook"
)

const (
	crd      = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: tills.shop.test}, spec: {group: shop.test, names: {kind: Till}}}`
	till     = `{apiVersion: shop.test/v1, kind: Till, metadata: {name: first}}`
	settings = `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: ops}}`
)

func hook(name, events string) string {
	return `{apiVersion: v1, kind: ConfigMap, metadata: {name: ` + name + `, annotations: {helm.sh/hook: "` + events + `"}}}`
}

func service(name, app, target string) string {
	return `{apiVersion: v1, kind: Service, metadata: {name: ` + name + `, namespace: ops}, spec: {selector: {app: ` + app + `}, ports: [{port: 443, targetPort: ` + target + `}]}}`
}

func webhooks(services ...string) (text string) {
	for _, name := range services {
		text += `{name: ` + name + `, clientConfig: {service: {name: ` + name + `, namespace: ops}}},`
	}
	return `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: ` + services[0] + `}, webhooks: [` + text + `]}`
}

func mounting(path, source string) string {
	return deployment("operator", `containers: [{name: main, volumeMounts: [{name: v, mountPath: `+path+`}]}], volumes: [{name: v, `+source+`}]`)
}

func job(args string) string {
	return `{apiVersion: batch/v1, kind: Job, metadata: {name: prepare, annotations: {helm.sh/hook: pre-install}}, spec: {template: {spec: {containers: [{args: [` + args + `]}]}}}}`
}

var _ = Describe("Normalize", func() {
	It("sorts the objects, and says which it leaves out", func() {
		spec, notes := normalized(installOf(operator, crd, till, settings, settings, webhooks("hooks"), job(""),
			hook("before", "pre-install,pre-upgrade"), hook("test", "test"), hook("after", "post-delete"),
			`{apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: {name: metrics}}`))
		Expect(names(spec.CRDs)).To(ConsistOf("CustomResourceDefinition tills.shop.test"))
		Expect(names(spec.Webhooks)).To(ConsistOf("ValidatingWebhookConfiguration hooks"))
		Expect(names(spec.Install)).To(ConsistOf("Deployment operator", "Till first", "ConfigMap settings", "ConfigMap before"))
		Expect(notes).To(ConsistOf(HavePrefix("Job prepare is left out"), HavePrefix("ServiceMonitor metrics is left out")))
	})

	It("leaves a CRD to the step that installs it", func() {
		spec := installOf(operator, crd)
		spec.Steps = []scenario.Step{{AnyOrder: []scenario.Step{{Apply: objects(crd)}}}}
		spec, _ = normalized(spec)
		Expect(spec.CRDs).To(BeEmpty())
	})

	It("keeps only the webhooks that lead to the controller's container", func() {
		spec := installOf(deployment("operator", `containers: [{name: manager, ports: [{name: https, containerPort: 8443}]}, {name: proxy, ports: [{containerPort: 7443}]}]`),
			deployment("other", "containers: [{name: main}]"), service("own", "operator", "https"), service("sidecars", "operator", "7443"), service("others", "other", "8443"),
			webhooks("own", "others"), webhooks("sidecars"))
		spec.Subject.Container = "operator"
		spec, notes := normalized(spec)
		Expect(spec.Webhooks).To(HaveLen(1))
		Expect(webhook.Hooks(spec.Webhooks[0].Unstructured)).To(ConsistOf(HaveKeyWithValue("name", "own")))
		Expect(install.PodOf(spec, "")).To(HaveField("WebhookPort", 8443))
		Expect(notes).To(ConsistOf(HavePrefix("the webhook others is left out"), HavePrefix("the webhook sidecars is left out"),
			HavePrefix("the sidecar proxy"), HavePrefix("Deployment ops/other is not run")))
	})

	DescribeTable("makes the certificate", func(entry string, manifests ...string) {
		spec, _ := normalized(installOf(manifests...))
		placed := must(install.Place(spec, webhook.KeyPair{Certificate: []byte("certificate"), Key: []byte("key")}, false)).Lasting
		Expect(names(placed)).To(Equal([]string{"Namespace ops", "Secret pair"}))
		Expect(object.Field[string](placed[1].Object, "data", entry)).To(Equal(base64.StdEncoding.EncodeToString([]byte("key"))))
	},
		Entry("of cert-manager", "tls.key", mounting("/tls", "secret: {secretName: pair}"),
			`{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: c, namespace: ops}, spec: {secretName: pair}}`),
		Entry("of a hook", "server-key.pem", mounting("/tls", "secret: {secretName: pair, items: [{key: server-key.pem, path: k}]}"), job("certgen, --secret-name=pair")),
		Entry("in controller-runtime's folder", "tls.key", mounting(webhook.DefaultCertDir, "secret: {secretName: pair}")),
	)

	DescribeTable("refuses", func(message string, manifests ...string) {
		_, _, err := install.Normalize(installOf(manifests...))
		Expect(err).To(And(BeAssignableToTypeOf(&scenario.Error{}), MatchError(MatchRegexp(message))))
	},
		Entry("no Deployment", `^all.yaml: the install holds no Deployment`, settings),
		Entry("a missing Secret", `^all.yaml:1: the volume v .* needs Secret ops/pair.*--given`, mounting("/tls", "secret: {secretName: pair}")),
		Entry("a hook's Secret that is no certificate", `Job prepare, which may make it`, mounting("/p", "secret: {secretName: pair}"), job("password, pair")),
		Entry("a missing key", `^all.yaml:2: .*the key "k", which ConfigMap ops/settings`, settings, mounting("/c", "configMap: {name: settings, items: [{key: k, path: k}]}")),
		Entry("a path out of a volume", `leads out of the volume`, mounting("/c", "downwardAPI: {items: [{path: ../x, fieldRef: {fieldPath: metadata.name}}]}")),
		Entry("a mount with no volume", `no such volume`, deployment("operator", "containers: [{name: main, volumeMounts: [{name: v, mountPath: /v}]}]")),
		Entry("an unknown field", `the variable A asks for "spec.x"`, deployment("operator", "containers: [{name: main, env: [{name: A, valueFrom: {fieldRef: {fieldPath: spec.x}}}]}]")),
	)

	It("takes a source that is given or optional", func() {
		spec := installOf(mounting("/c", "configMap: {name: settings}"))
		spec.Given = objects(settings)
		normalized(spec)
		normalized(installOf(mounting("/c", "configMap: {name: settings, optional: true}")))
	})

	It("shares with the manifests", func() {
		spec, rest := install.Share(installOf(operator, settings, till), objects(crd, settings, till, hook("own", "")))
		spec, _ = normalized(spec)
		Expect(names(spec.Install)).To(ConsistOf("Deployment operator", "ConfigMap settings"))
		Expect(names(rest)).To(ConsistOf("Till first", "ConfigMap own"))
		Expect(spec.CRDs).To(HaveLen(1))
	})
})
