package project_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/input/project"
)

var _ = Describe("Accepting a finding", func() {
	const (
		head  = "apiVersion: reconverge.dev/v1alpha1\nkind: Config\n"
		entry = "  - id: new\n    reason: By design.\n"
		old   = "accept:\n  - id: old # since 1.2\n    reason: Known.\n"
	)
	save := func(content string) string {
		return filepath.Join(layOut(map[string]string{project.FileName: content}), project.FileName)
	}
	accepted := func(path string) map[string]string {
		GinkgoHelper()
		config, err := project.Load(path)
		Expect(err).NotTo(HaveOccurred())
		reasons := map[string]string{}
		for _, finding := range config.Accept {
			reasons[finding.ID] = finding.Reason
		}
		return reasons
	}
	crlf := strings.NewReplacer("\n", "\r\n").Replace

	DescribeTable("changes no other line", func(before, after string) {
		path := save(before)
		Expect(project.Accept(path, project.Accepted{ID: "new", Reason: "By design."})).To(Succeed())
		Expect(os.ReadFile(path)).To(BeEquivalentTo(after))
	},
		Entry("with no list", "# Ours.\n"+head+"\njobs:   2 # few", "# Ours.\n"+head+"\njobs:   2 # few\naccept:\n"+entry),
		Entry("with a list before other settings", head+old+"\n# Speed.\njobs: 2\n", head+old+entry+"\n# Speed.\njobs: 2\n"),
		Entry("with an empty list", head+"accept: [] # none\n", head+"accept: # none\n"+entry),
		Entry("with a byte order mark and CRLF", "\ufeff"+crlf(head+old), "\ufeff"+crlf(head+old+entry)),
		Entry("with an empty document after it", head+old+"---\n", head+old+entry+"---\n"),
		Entry("with the ID there already", head+"accept:\n- id: new\n  reason: Old. # why\n", head+"accept:\n- id: new\n  reason: By design. # why\n"),
	)

	It("keeps every reason as it was given, in any layout", func() {
		random := rand.New(rand.NewPCG(1, 1))
		parts := []string{"a", " ", ": ", "#", "'", `"`, "\n", "- ", "{", "é", "yes", "\\", "*"}
		for _, layout := range []string{head, head + "accept: [] # note\n", `{"apiVersion": "reconverge.dev/v1alpha1", "kind": "Config"}`, head + "accept: [{id: id-0, reason: x}]"} {
			path, want := save(layout), map[string]string{}
			for i := range 30 {
				finding := project.Accepted{ID: fmt.Sprint("id-", i%7), Reason: "r"}
				for range random.IntN(6) {
					finding.Reason += parts[random.IntN(len(parts))]
				}
				want[finding.ID] = finding.Reason
				Expect(project.Accept(path, finding)).To(Succeed())
				Expect(accepted(path)).To(Equal(want))
			}
		}
	})

	It("makes the file if there is none, and leaves a broken one as it is", func() {
		path := filepath.Join(GinkgoT().TempDir(), project.FileName)
		Expect(project.Accept(path, project.Accepted{ID: "new", Reason: "Why."})).To(Succeed())
		Expect(accepted(path)).To(Equal(map[string]string{"new": "Why."}))

		path = save(head + "accept: 3\n")
		Expect(project.Accept(path, project.Accepted{ID: "new", Reason: "Why."})).To(MatchError(ContainSubstring("reconverge.yaml:3")))
		Expect(os.ReadFile(path)).To(BeEquivalentTo(head + "accept: 3\n"))
	})
})

var _ = DescribeTable("kubernetesVersion is read as it is written", func(written, want string) {
	dir := layOut(map[string]string{project.FileName: "apiVersion: reconverge.dev/v1alpha1\nkind: Config\nkubernetesVersion: " + written})
	Expect(project.Load(filepath.Join(dir, project.FileName))).To(HaveField("KubernetesVersion", want))
},
	Entry(nil, "1.30", "1.30"),
	Entry(nil, "v1.33.4", "1.33.4"),
	Entry(nil, `"1.33.x"`, "1.33"),
)
