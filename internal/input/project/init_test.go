package project_test

import (
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/input/project"
)

const (
	sample     = "apiVersion: shop.example.com/v1\nkind: Till\nmetadata: {name: one}\n"
	modernMain = `package main

const portFlag = "webhook-port"

func main() {
	flag.StringVar(&a, "metrics-bind-address", ":8080", "")
	probe := flag.String("health-probe-bind-address", ":8081", "")
	flag.BoolVar(&b, "leader-elect", false, "")
	pflag.IntVarP(&c, portFlag, "p", 9443, "")
	flag.StringVar(&d, "webhook-cert-path", "", "")
	flag.StringVar(&e, "metrics-cert-path", "", "")
	// flag.StringVar(&f, "webhook-host", "", "")
	log.Info(zap.String("webhook-host", host))
}`
)

var _ = Describe("FromSource", func() {
	var files map[string]string
	BeforeEach(func() {
		files = map[string]string{
			"PROJECT":                       "resources:\n- kind: Till\n  webhooks: {defaulting: true}\n",
			"Makefile":                      "build: generate ## Build.\n\tgo build -o bin/manager cmd/main.go\n",
			"cmd/main.go":                   modernMain,
			"bin/manager":                   "",
			"config/crd/kustomization.yaml": "resources: [bases/tills.yaml]\n",
			"config/crd/bases/tills.yaml":   "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: tills.shop.example.com}\n",
			"config/samples/till.yaml":      sample + "spec: {drawers: 2}\n",
			"config/webhook/manifests.yaml": "apiVersion: admissionregistration.k8s.io/v1\nkind: MutatingWebhookConfiguration\nmetadata: {name: hooks}\n",
		}
	})
	draft := func() (content string, advice []string) {
		GinkgoHelper()
		GinkgoT().Chdir(layOut(files))
		drafted, advice, err := project.FromSource(".")
		Expect(err).NotTo(HaveOccurred())
		written := drafted[0].Content
		Expect(os.WriteFile(project.FileName, written, 0o644)).To(Succeed())
		return string(written), advice
	}
	load := func() (*project.Config, []string) {
		GinkgoHelper()
		_, advice := draft()
		config, err := project.Load(project.FileName)
		Expect(err).NotTo(HaveOccurred())
		return config, advice
	}

	It("drafts a file that loads, with only the flags that main defines", func() {
		config, advice := load()
		Expect(advice).To(BeEmpty())
		Expect(config.CRDs).To(Equal([]string{"config/crd"}))
		Expect(config.Manifests).To(Equal([]string{"config/samples"}))
		Expect(config.Webhooks).To(Equal([]string{"config/webhook/manifests.yaml"}))
		Expect(config.Command).To(Equal([]string{
			"bin/manager", "--metrics-bind-address=0", "--health-probe-bind-address=127.0.0.1:{port}",
			"--webhook-port={webhookPort}", "--webhook-cert-path={webhookCertDir}",
		}))
	})

	It("sets no webhook flag in a project without webhooks", func() {
		delete(files, "PROJECT")
		delete(files, "config/webhook/manifests.yaml")
		content, _ := draft()
		Expect(content).NotTo(ContainSubstring("webhook"))
	})

	It("serves a conversion webhook, which has no configuration of its own", func() {
		files["PROJECT"] = "resources:\n- webhooks: {conversion: true}\n"
		delete(files, "config/webhook/manifests.yaml")
		config, _ := load()
		Expect(config.Webhooks).To(BeEmpty())
		Expect(config.Command).To(ContainElement("--webhook-port={webhookPort}"))
	})

	It("reads an older layout, and says which ports stay fixed", func() {
		delete(files, "cmd/main.go")
		delete(files, "Makefile")
		delete(files, "config/crd/kustomization.yaml")
		files["main.go"] = `package main
func main() {
	flag.StringVar(&a, "metrics-addr", ":8080", "")
	flag.BoolVar(&b, "enable-leader-election", true, "")
	os.LookupEnv("WATCH_NAMESPACE")
	ctrl.NewManager(c, ctrl.Options{Port: 9443, HealthProbeBindAddress: ":8081"})
}`
		config, advice := load()
		Expect(config.CRDs).To(Equal([]string{"config/crd/bases"}))
		Expect(config.Command).To(Equal([]string{"bin/manager", "--metrics-addr=0", "--enable-leader-election=false"}))
		Expect(config.Env).To(Equal(map[string]string{"WATCH_NAMESPACE": ""}))
		Expect(advice).To(ConsistOf(ContainSubstring("probe address"), ContainSubstring("9443")))
	})

	It("follows the Makefile to another binary and source folder", func() {
		files["Makefile"] = "docker-build:\n\tgo build -o other x.go\nbuild: vet\n\t@echo\n\tgo build -ldflags \"$(F)\" \\\n\t\t-o out/tills ./cmd/tills\n"
		files["cmd/tills/flags.go"] = "package main\nvar a = flag.String(\"metrics-address\", \"\", \"\")"
		config, advice := load()
		Expect(config.Command).To(Equal([]string{"out/tills", "--metrics-address=0"}))
		Expect(advice).To(ContainElement(ContainSubstring("Build ./out/tills")))
	})

	It("carries over the environment of the manager's Deployment", func() {
		files["config/manager/manager.yaml"] = `spec: {template: {spec: {containers: [
  {name: proxy, env: [{name: OTHER, value: x}]},
  {name: manager, env: [
    {name: IMAGE, value: "till:1 # \"new\""},
    {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}},
    {name: TOKEN, valueFrom: {secretKeyRef: {name: a, key: b}}}]}]}}}`
		config, advice := load()
		Expect(config.Env).To(Equal(map[string]string{"IMAGE": `till:1 # "new"`, "POD_NAMESPACE": "default"}))
		Expect(advice).To(ConsistOf(ContainSubstring("TOKEN")))
	})

	It("says what a fresh scaffold lacks", func() {
		delete(files, "bin/manager")
		delete(files, "config/crd/bases/tills.yaml")
		delete(files, "config/webhook/manifests.yaml")
		files["PROJECT"] += "- {kind: Certificate, external: true}\n"
		files["config/samples/till.yaml"] = sample + "spec:\n  # to do\n"
		files["config/samples/till2.yaml"] = sample + "spec: {drawers: 1}\n"
		content, advice := draft()
		Expect(content).To(ContainSubstring("webhooks: [config/webhook/manifests.yaml]"))
		Expect(advice).To(ConsistOf(
			ContainSubstring("CRD of Certificate"), ContainSubstring("make manifests"), ContainSubstring("make build"),
			MatchRegexp(`till\.yaml:1.*empty scaffold`), MatchRegexp(`Rename.*till2\.yaml`)))
	})

	It("refuses a folder with no Go program, and source that does not parse", func() {
		Expect(project.FromSource(layOut(map[string]string{"PROJECT": "layout: [helm.sdk.operatorframework.io/v1]"}))).
			Error().To(MatchError(ContainSubstring("found no cmd/main.go")))
		Expect(project.FromSource(layOut(map[string]string{"main.go": "package main\nfunc {"}))).
			Error().To(MatchError(ContainSubstring("main.go:2")))
	})
})
