package main

import (
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/reports"
)

var _ = It("accept takes a finding with its parts, and names them", func() {
	const whole, part = "wedged-app-changed-0000000000", "wedged-secret-changed-1111111111"
	found := result.Finding{ID: whole, Parts: []result.Part{{ID: part, Title: "Secret changed: stale"}}}
	Expect(reports.Write(filepath.Join(work, "reconverge-out"), &result.Report{APIVersion: result.APIVersion, Findings: []result.Finding{found}})).To(Succeed())
	Expect(reconverge(result.ExitPassed, "accept", whole, "--reason=Known.")).To(ContainSubstring("Secret changed: stale"))
	Expect(written("reconverge.yaml")).To(And(ContainSubstring(whole), ContainSubstring(part)))
})
