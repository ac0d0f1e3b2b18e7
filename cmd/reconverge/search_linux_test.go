package main

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/subject/sandbox"
)

var _ = Describe("In a project's folder", func() {
	BeforeEach(func() {
		if err := sandbox.Check(); err != nil {
			Skip("no sandbox here: " + err.Error())
		}
		Expect(os.CopyFS(work, os.DirFS("testdata/shop"))).To(Succeed())
	})

	It("a bare explore finds the chart and both programs, chooses a sample, and writes a replay that builds again", func() {
		source := filepath.Join(work, "cmd/operator/main.go")
		fixed := written("cmd/operator/main.go")
		faulty := strings.Replace(fixed, "t.Status.Conditions[0].Status != ready", "false", 1)
		Expect(os.WriteFile(source, []byte(faulty), 0o600)).To(Succeed())
		output := reconverge(result.ExitFindings, "explore", "--only=orders")
		for _, line := range []string{
			`install: +packaging/shop --set crds.enabled=true`, `controller: +operator/main`, `program: +\./cmd/operator`, `beside it: +admission/main, as \./cmd/admission`,
			`left out: docs/examples/a-stale.yaml:1: .*unknown field`, `left out: docs/examples/b-large.yaml:1: .*too many drawers`,
			`left out: docs/examples/e-unnamed.yaml:1: .*generateName`, `left out: docs/examples/dashboard.json: it is no manifest`,
			`samples: +docs/examples/c-good.yaml  \(--manifests\)`, `made: +Secret front-key`, `Warning: the search left out 4 samples`,
		} {
			Expect(output).To(MatchRegexp(line))
		}
		replays, _ := filepath.Glob(filepath.Join(work, "reconverge-out/replays/*.yaml"))
		Expect(replays).To(HaveLen(1), "the address of the install's Service is no difference")
		reconverge(result.ExitFindings, "run", replays[0], "--", "./cmd/operator")
		Expect(os.WriteFile(source, []byte(fixed), 0o600)).To(Succeed())
		reconverge(result.ExitPassed, "run", replays[0], "--", "./cmd/operator")
	})

	It("a bare explore learns the CRD and the webhook that a controller creates, and starts from each sample of one name", func() {
		Expect(os.RemoveAll(work)).To(Succeed())
		Expect(os.CopyFS(work, os.DirFS("testdata/kiosk"))).To(Succeed())
		output := reconverge(result.ExitFindings, "explore", "--only=orders")
		for _, line := range []string{
			`it creates: CustomResourceDefinition stalls.kiosk.test, ValidatingWebhookConfiguration kiosk`, `examples/a-wide.yaml:1: (?s:.*)too wide`,
			`samples: +examples/b-good.yaml`, `also from: +examples/c-none.yaml`, `FINDING crash (.*\n)+.*divide by zero`, `FAIL 1 finding`,
		} {
			Expect(output).To(MatchRegexp(line))
		}
		replays, _ := filepath.Glob(filepath.Join(work, "reconverge-out/replays/*.yaml"))
		reconverge(result.ExitFindings, "run", replays[0], "--", "./")
		reconverge(result.ExitPassed, "init")
		Expect(written("reconverge.yaml")).To(ContainSubstring("manifests: [examples/b-good.yaml]\nalternatives: [examples/c-none.yaml"))
		Expect(reconverge(result.ExitPassed, "doctor")).To(ContainSubstring("no CRD defines Stall.kiosk.test, unless the controller creates it"))

		By("saying why it learnt nothing from a controller that crashes")
		Expect(os.Remove(filepath.Join(work, "reconverge.yaml"))).To(Succeed())
		Expect(os.WriteFile(filepath.Join(work, "main.go"), []byte("package main\n\nfunc main() { panic(1) }\n"), 0o600)).To(Succeed())
		Expect(reconverge(result.ExitBadInput, "explore")).To(ContainSubstring("whether it creates its own CRDs, and "))
	})

	It("init saves that choice, with the least sample if there is none, and doctor accepts it", func() {
		Expect(os.RemoveAll(filepath.Join(work, "docs"))).To(Succeed())
		reconverge(result.ExitPassed, "init")
		Expect(written("reconverge.yaml")).To(And(
			ContainSubstring("install: [packaging/shop]\nset: [crds.enabled=true]\nmanifests: [reconverge-samples.yaml]"),
			ContainSubstring("command: [./cmd/operator]"), ContainSubstring("command: [./cmd/admission]")))
		Expect(written("reconverge-samples.yaml")).To(And(ContainSubstring("kind: Till"), ContainSubstring("kind: Secret"), Not(ContainSubstring("drawers"))))
		Expect(reconverge(result.ExitPassed, "doctor")).To(And(
			ContainSubstring("operator/main in shop-system"), MatchRegexp(`for admission, (.*\n)+ *webhooks on port 9443: tills.shop.test`), ContainSubstring("ok   cluster")))
	})

	It("a program that does not build is told before anything starts", func() {
		Expect(os.WriteFile(filepath.Join(work, "cmd/operator/broken.go"), []byte("package main\nvar x int = nil\n"), 0o600)).To(Succeed())
		Expect(reconverge(result.ExitBadInput, "explore")).To(MatchRegexp(`go build fails in \./cmd/operator(.*\n)+.*broken.go:2`))
		Expect(filepath.Join(work, "reconverge-out")).NotTo(BeADirectory())
	})

	It("doctor names every sample of the user's that the server refuses, and one that a webhook would not see", func() {
		settings := "{apiVersion: reconverge.dev/v1alpha1, kind: Config, install: packaging/shop, set: crds.enabled=true, namespace: default, command: [./cmd/operator], " +
			"controllers: [{name: admission, container: admission, command: [./cmd/admission]}], " +
			"manifests: [docs/examples/a-stale.yaml, docs/examples/c-good.yaml, docs/examples/d-same.yaml, other.yaml]}"
		Expect(os.WriteFile(filepath.Join(work, "reconverge.yaml"), []byte(settings), 0o600)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(work, "other.yaml"), []byte("{apiVersion: other.test/v1, kind: Source, metadata: {name: s}}"), 0o600)).To(Succeed())
		Expect(reconverge(result.ExitBadInput, "doctor")).To(And(
			MatchRegexp(`a-stale.yaml:1: the server refuses Till a`), MatchRegexp(`other.yaml:1: .*unknown kind "Source.other.test"`),
			MatchRegexp(`d-same.yaml:1 has the name of .*c-good.yaml:1`), ContainSubstring("its namespaceSelector excludes")))
	})
})
