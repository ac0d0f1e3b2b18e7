package simulation_test

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/reports"
)

var _ = Describe("Both modes judge alike:", Label("parity"), func() {
	BeforeEach(func() {
		if GinkgoLabelFilter() == "" {
			Skip("it needs the programs in bin/: run make conformance or make soak")
		}
	})

	all := pairings()
	It("every scenario is compared, but those with replicas", Label("conformance"), func() {
		for _, folder := range []string{"apikey", "specimens", "specimens/faults"} {
			files, err := filepath.Glob("scenarios/" + folder + "/*.yaml")
			Expect(err).NotTo(HaveOccurred())
			for _, file := range files {
				Expect(slices.ContainsFunc(all, func(p pairing) bool { return p.file == file })).To(BeTrue(), file)
			}
		}
	})

	for _, p := range all {
		labels := Label("soak")
		if p.isRepresentative() {
			labels = Label("soak", "conformance")
		}
		It(p.String(), labels, func(ctx SpecContext) { p.compare(ctx) })
	}
})

func (p pairing) compare(ctx context.Context) {
	scenarios, err := scenariofile.Load(p.file)
	Expect(err).NotTo(HaveOccurred())
	var asProcess *result.Report
	var running sync.WaitGroup
	running.Go(func() {
		asProcess, err = campaign.Run(ctx, scenarios, campaign.Options{Launcher: subject.Command{Args: p.command}, Pool: processServers, Jobs: processJobs})
	})
	inProcess := p.suite.RunFiles(forgiving{GinkgoT()}, p.file)
	running.Wait()
	Expect(err).NotTo(HaveOccurred())
	reports.Print(GinkgoWriter, asProcess, "")

	Expect(asProcess.Summary.Inconclusive + inProcess.Inconclusive).To(BeZero())
	Expect(inProcess.Failed).To(Equal(asProcess.Summary.Failed))
	if len(scenarios[0].Spec.Sweep) == 0 {
		Expect(inProcess.Passed).To(Equal(asProcess.Summary.Passed))
	} else { // In a Go test a sweep also strikes cached lookups.
		Expect(inProcess.Passed).To(BeNumerically(">", 1))
	}
	Expect(inProcess.Findings).To(HaveLen(len(asProcess.Findings)))
	for _, finding := range asProcess.Findings {
		classes := []result.Class{finding.Class}
		if finding.Class == result.LostTrigger {
			// Only virtual time outlasts a long back-off.
			classes = append(classes, result.Slow)
		}
		Expect(inProcess.Findings).To(ContainElement(And(
			HaveField("Object", finding.Object),
			HaveField("Class", WithTransform(func(class string) result.Class { return result.Class(class) }, BeElementOf(classes))),
		)))
	}
}
