package reports_test

import (
	"context"
	"encoding/json"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/redact"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/reports"
)

// observed is what testdata/probe.html sees of a report in a window of one width.
type observed struct {
	Text, TextWithDetails, AllText    string
	Overflows, SideBySide, PolicyHeld bool
	Injected, Runs, VisibleRuns       int
	BrokenLinks, Files                []string
}

func inChromium(ctx context.Context, r *result.Report) (wide, narrow observed) {
	GinkgoHelper()
	browser, err := exec.LookPath("chromium")
	if err != nil {
		Skip("there is no chromium on PATH")
	}
	dir := GinkgoT().TempDir()
	Expect(reports.Write(dir, r)).To(Succeed())
	Expect(os.CopyFS(dir, os.DirFS("testdata"))).To(Succeed())
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
		"--allow-file-access-from-files", "--user-data-dir=" + filepath.Join(dir, "profile"), "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	var complaints strings.Builder
	command := exec.CommandContext(ctx, browser, append(args, "file://"+filepath.Join(dir, "probe.html"))...)
	command.Stderr = &complaints
	dom, err := command.Output()
	Expect(err).NotTo(HaveOccurred(), complaints.String())
	found := regexp.MustCompile(`(?s)<output>(.+)</output>`).FindSubmatch(dom)
	Expect(found).NotTo(BeNil(), complaints.String())
	var seen []observed
	Expect(json.Unmarshal([]byte(html.UnescapeString(string(found[1]))), &seen)).To(Succeed())
	for _, window := range seen {
		Expect(window.Overflows).To(BeFalse(), "the page scrolls sideways")
		Expect(window.BrokenLinks).To(BeEmpty())
		Expect(window.PolicyHeld).To(BeTrue())
		for _, file := range window.Files {
			Expect(file).To(BeARegularFile())
		}
	}
	return seen[0], seen[1]
}

var _ = Describe("report.html, in Chromium", func() {
	It("tells each finding's story, in a wide window and a narrow one", func(ctx SpecContext) {
		wide, narrow := inChromium(ctx, sample())
		Expect([]bool{wide.SideBySide, narrow.SideBySide}).To(Equal([]bool{true, false}))
		for _, window := range []observed{wide, narrow} {
			Expect(window.Text).To(And(
				ContainSubstring("2 findings in 26 runs"), MatchRegexp(`(?si)status.conditions\[Ready\].reason.*Orders and faults`),
				MatchRegexp(`The runs part here\s+killed after create`), ContainSubstring("×400"),
				ContainSubstring("watch ConfigMap, Widget"), Not(ContainSubstring("MODIFIED"))))
			Expect(window.TextWithDetails).To(ContainSubstring("MODIFIED"))
			Expect(window.AllText).To(And(
				ContainSubstring("ERROR\tthe token is missing"), ContainSubstring("at step 2, on create"), ContainSubstring("name: token-late")))
			Expect(window.VisibleRuns).To(Equal(27))
			Expect(window.Files).To(HaveLen(4))
		}
	})

	It("shows markup and control characters as text", func(ctx SpecContext) {
		wide, _ := inChromium(ctx, hostile())
		Expect(wide.Injected).To(BeZero())
		Expect(wide.Text).To(ContainSubstring(markup + `\x1b[2J`))
		Expect(wide.AllText).NotTo(MatchRegexp(unsafeCharacter))
	})

	It("holds 5,000 runs, and opens on those that failed", func(ctx SpecContext) {
		wide, _ := inChromium(ctx, manyRuns(5000))
		Expect(wide.Runs).To(Equal(5001))
		Expect(wide.VisibleRuns).To(Equal(25))
		Expect(wide.Text).To(MatchRegexp(`(?s)apply Widget front, apply Secret front-token.*order 0 of`))
	})
})

var _ = DescribeTable("report.html shows no Secret value of a replay file", func(replay, shown string) {
	excerpt := new(redact.Masker).Excerpt([]byte(replay))
	r := &result.Report{Findings: []result.Finding{{Replay: "a.yaml", ReplayFile: []byte(replay), ReplayExcerpt: excerpt}}}
	files := written(r)
	Expect(files["a.yaml"]).To(Equal(replay))
	Expect(files["report.html"]).To(ContainSubstring(shown))
	Expect(files["report.html"]).NotTo(MatchRegexp(`open-sesame|b3Blbi1zZXNhbWU`))
},
	Entry("in a Secret", sampleReplay, "token: (hidden)"),
	Entry("in a copy", "- {kind: Secret, data: {a: b3Blbi1zZXNhbWU=}}\n- {kind: Widget, url: x/open-sesame} # open-sesame", "x/[redacted]"),
	Entry("in a merge patch", "patch: {object: {kind: Secret}, merge: {stringData: {a: open-sesame}}}", "a: (hidden)"),
	Entry("in a JSON patch", "patch: {object: {kind: Secret}, json: [{path: /data/a, value: b3Blbi1zZXNhbWU=}]}", "/data/a"),
	Entry("in an expectation", "{object: {kind: Secret}, cel: self.data.a == 'b3Blbi1zZXNhbWU='}", "cel: (hidden)"),
	Entry("in a command", "exec: {command: [kubectl, --from-literal=a=open-sesame], env: {A: open-sesame}}", "A: (hidden)"),
	Entry("behind an alias", "- &a open-sesame\n- {kind: Secret, stringData: {a: *a}}", "a.yaml"),
	Entry("in a file that does not parse", "{open-sesame", "a.yaml"),
)
