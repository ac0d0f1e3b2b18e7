package main

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/result"
)

var _ = It("hides neither kuttl cases nor a faulty scenario in a folder that has both", func() {
	for name, content := range map[string]string{
		"kuttl-test.yaml": `{apiVersion: kuttl.dev/v1beta1, kind: TestSuite}`,
		"typo.yaml":       `{apiVersion: reconverge.dev/v1alpha1, kind: Scenario, metadata: {name: a}, spec: {stpes: []}}`,
	} {
		Expect(os.WriteFile(filepath.Join(work, name), []byte(content), 0o600)).To(Succeed())
	}
	Expect(reconverge(result.ExitBadInput, "run", ".", "--", quirk)).To(And(ContainSubstring("kuttl cases are not run"), ContainSubstring("stpes")))
})
