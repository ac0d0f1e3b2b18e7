package kuttl_test

import (
	"os"
	"path/filepath"

	"al.essio.dev/pkg/shellescape"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/reconverge/reconverge/internal/model/result"
)

var _ = Describe("Exported suites under the real kuttl", Label("kuttl", "export"), func() {
	exported := filepath.Join(root, "scenarios/kuttl/exported")

	It("pass the reference controller in both orders", func(ctx SpecContext) {
		status, output := kuttl(ctx, exported, "")
		Expect(status).To(BeZero())
		Expect(output).To(ContainSubstring("--- PASS: kuttl/harness/secret-late-order-2"))
	})

	It("fail the controller that watches no Secret, only when the key comes first", func(ctx SpecContext) {
		status, output := kuttl(ctx, exported, "exec "+shellescape.QuoteCommand(specimen))
		Expect(status).To(Equal(1))
		Expect(output).To(ContainSubstring("--- PASS: kuttl/harness/secret-late-order-1"))
		Expect(output).To(ContainSubstring("--- FAIL: kuttl/harness/secret-late-order-2"))
		Expect(output).To(ContainSubstring("failed in step 3-expect"))
	})

	It("stop, start and delete", func(ctx SpecContext) {
		suite := GinkgoT().TempDir()
		status, _ := reconverge(ctx, reference, "export", "kuttl", root+"/scenarios/apikey/deleted-while-down.yaml", "--out", suite, "--within", "1m")
		Expect(status).To(BeZero())
		status, _ = kuttl(ctx, suite, "")
		Expect(status).To(BeZero())
	})
})

var _ = Describe("A plain suite that creates the Secret first", Label("kuttl", "plain"), Ordered, ContinueOnFailure, func() {
	plain := filepath.Join(root, "scenarios/kuttl/plain")
	var out, replay string
	BeforeAll(func() { out = GinkgoT().TempDir() })

	It("passes the controller that watches no Secret, under the real kuttl", func(ctx SpecContext) {
		status, output := kuttl(ctx, plain, shellescape.QuoteCommand(specimen),
			"--crd-dir", root+"/controller/config/crd", "--manifest-dir", root+"/fixtures/crds")
		Expect(status).To(BeZero())
		Expect(output).To(ContainSubstring("--- PASS: kuttl/harness/key-approved"))
	})

	It("shows its lost trigger when explored", func(ctx SpecContext) {
		status, _ := reconverge(ctx, specimen, "explore", "--kuttl", plain, "--within", "5s", "--horizon", "5s", "--out", out)
		Expect(status).To(Equal(result.ExitFindings))
		content, err := os.ReadFile(filepath.Join(out, "report.json"))
		Expect(err).NotTo(HaveOccurred())
		var report result.Report
		Expect(yaml.Unmarshal(content, &report)).To(Succeed())
		Expect(report.Findings).To(ConsistOf(And(HaveField("Class", BeEquivalentTo("lost-trigger")), HaveField("Message", ContainSubstring("Secret")))))
		replay = filepath.Join(out, report.Findings[0].Replay)
	})

	It("gives a replay file that fails under the real kuttl too", func(ctx SpecContext) {
		suite := GinkgoT().TempDir()
		status, _ := reconverge(ctx, specimen, "export", "kuttl", replay, "--out", suite)
		Expect(status).To(BeZero())
		status, output := kuttl(ctx, suite, "")
		Expect(status).To(Equal(1))
		Expect(output).To(ContainSubstring("differs from the baseline"))
	})

	It("shows nothing in the reference controller, which also passes the replay", func(ctx SpecContext) {
		status, _ := reconverge(ctx, reference, "explore", "--kuttl", plain, "--within", "5s")
		Expect(status).To(BeZero())
		status, _ = reconverge(ctx, reference, "run", replay, plain, "--within", "5s")
		Expect(status).To(BeZero())
	})
})

var _ = Describe("A replay file under the real kuttl", Label("kuttl", "replay"), func() {
	It("is held against its baseline", func(ctx SpecContext) {
		suite := GinkgoT().TempDir()
		status, _ := reconverge(ctx, reference, "export", "kuttl", root+"/scenarios/kuttl/testdata/baseline.yaml", "--out", suite)
		Expect(status).To(BeZero())
		status, _ = kuttl(ctx, suite, "")
		Expect(status).To(BeZero())
		status, output := kuttl(ctx, suite, "exec "+shellescape.QuoteCommand(specimen))
		Expect(status).To(Equal(1))
		Expect(output).To(ContainSubstring("data.api_key differs from the baseline"))
	})
})
