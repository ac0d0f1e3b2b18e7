package reports_test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/reports"
)

// contents returns the files below dir, by their paths from it.
func contents(dir string) map[string]string {
	GinkgoHelper()
	files := map[string]string{}
	Expect(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var data []byte
			data, err = os.ReadFile(filepath.Join(dir, name))
			files[name] = string(data)
		}
		return err
	})).To(Succeed())
	return files
}

func written(r *result.Report) map[string]string {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	Expect(reports.Write(dir, r)).To(Succeed())
	return contents(dir)
}

var _ = Describe("Write", func() {
	const replay = "replays/token-late.yaml"
	var outer, dir string
	BeforeEach(func() {
		outer = GinkgoT().TempDir()
		dir = filepath.Join(outer, "out")
		Expect(reports.Write(dir, sample())).To(Succeed())
	})

	It("writes what Read returns", func() {
		Expect(reports.Read(dir)).To(Equal(sample()))
		Expect(contents(dir)).To(HaveLen(9))
	})

	It("writes empty lists as lists", func() {
		Expect(written(&result.Report{})["report.json"]).To(And(
			ContainSubstring(`"findings": []`), ContainSubstring(`"runs": []`), ContainSubstring(result.APIVersion)))
	})

	// fixed has made the sample's runs again, and has found nothing.
	fixed := func() *result.Report {
		r := &result.Report{}
		for _, f := range slices.Concat(sample().Findings, sample().Notes) {
			for _, id := range f.Runs {
				r.Runs = append(r.Runs, result.Run{ID: id, Scenario: f.Scenario, Outcome: result.Passed})
			}
		}
		return r
	}
	put := func(name string) {
		Expect(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(dir, name), []byte("mine"), 0o644)).To(Succeed())
	}

	It("removes the files of a finding whose runs now pass, and no other file", func() {
		put("replays/mine.yaml")
		Expect(reports.Write(dir, fixed())).To(Succeed())
		Expect(contents(dir)).To(And(Not(HaveKey(replay)), HaveKeyWithValue("replays/mine.yaml", "mine")))
	})

	It("keeps the files of a finding whose runs were not made again", func() {
		before := slices.Collect(maps.Keys(contents(dir)))
		other := result.Run{ID: "other", Scenario: sample().Findings[0].Scenario, Outcome: result.Passed}
		Expect(reports.Write(dir, &result.Report{Runs: []result.Run{other}})).To(Succeed())
		Expect(slices.Collect(maps.Keys(contents(dir)))).To(ConsistOf(before))
	})

	It("neither replaces nor removes a replay file that the user has edited", func() {
		put(replay)
		r := sample()
		Expect(reports.Write(dir, r)).To(Succeed())
		Expect(r.Findings[0].Replay).To(Equal("replays/token-late-2.yaml"))
		Expect(reports.Write(dir, fixed())).To(Succeed())
		Expect(contents(dir)).To(HaveKeyWithValue(replay, "mine"))
	})

	DescribeTable("refuses a folder where a report's name is the user's", func(name string) {
		for _, dir = range []string{dir, GinkgoT().TempDir()} {
			put(name)
			before := contents(dir)
			Expect(reports.NewDrafts(dir, nil).Claim()).To(MatchError(ContainSubstring(name)))
			Expect(reports.Write(dir, sample())).To(MatchError(ContainSubstring(name)))
			Expect(contents(dir)).To(Equal(before))
		}
	}, Entry(nil, "summary.md"), Entry(nil, "report.html"), Entry(nil, "report.json"), Entry(nil, "junit.xml"))

	It("leaves the user's coverage profile and logs as they are", func() {
		put("cover.out")
		put("logs/node.log")
		drafts := reports.NewDrafts(dir, nil)
		Expect(drafts.Claim()).To(Succeed())
		Expect(drafts.Add("logs/node.log", nil)).NotTo(Succeed())
		r := &result.Report{Code: &result.Code{Profile: []byte("mode: set")}}
		Expect(reports.Write(dir, r)).To(Succeed())
		Expect(r.Warnings).To(ConsistOf(ContainSubstring("cover.out")))
		Expect(contents(dir)).To(And(HaveKeyWithValue("cover.out", "mine"), HaveKeyWithValue("logs/node.log", "mine")))
	})

	It("replaces a report that has come without the list of its files, but no file of the user's beside it", func() {
		Expect(os.Remove(filepath.Join(dir, ".reconverge-files"))).To(Succeed())
		Expect(reports.Write(dir, fixed())).To(Succeed())
		Expect(contents(dir)).NotTo(HaveKey(replay))

		Expect(os.Remove(filepath.Join(dir, ".reconverge-files"))).To(Succeed())
		put("summary.md")
		Expect(reports.Write(dir, fixed())).To(MatchError(ContainSubstring("summary.md")))
	})

	DescribeTable("leaves an input as it is", func(input string) {
		Expect(os.Symlink("out", filepath.Join(outer, "link"))).To(Succeed())
		r := sample()
		r.Inputs = []string{filepath.Join(outer, input)}
		Expect(reports.Write(dir, r)).To(Succeed())
		Expect(r.Findings[0].Replay).To(Equal(replay), "the content is the same")

		By("passing")
		Expect(reports.Write(dir, &result.Report{Inputs: r.Inputs})).To(Succeed())
		Expect(contents(dir)).To(HaveKeyWithValue(replay, sampleReplay))

		By("failing with another replay file")
		r.Findings[0].ReplayFile = []byte("shorter")
		Expect(reports.Write(dir, r)).To(Succeed())
		Expect(r.Findings[0].Replay).To(Equal("replays/token-late-2.yaml"))
		Expect(contents(dir)).To(And(HaveKeyWithValue(replay, sampleReplay), HaveKeyWithValue(r.Findings[0].Replay, "shorter")))
	}, Entry(nil, "out/"+replay), Entry(nil, "link/"+replay), Entry(nil, "out/replays"))

	It("keeps apart two replay files with one path", func() {
		r := sample()
		r.Notes[0].Replay = replay
		Expect(written(r)).To(And(
			HaveKeyWithValue(replay, sampleReplay), HaveKeyWithValue("replays/token-late-2.yaml", string(r.Notes[0].ReplayFile))))
	})

	DescribeTable("refuses a replay path that is not its to write", func(path string) {
		Expect(os.Symlink("..", filepath.Join(dir, "up"))).To(Succeed())
		before := contents(outer)
		r := sample()
		r.Findings[0].Replay = strings.Replace(path, "OUTER", outer, 1)
		Expect(reports.Write(dir, r)).NotTo(Succeed())
		Expect(contents(outer)).To(Equal(before))
	}, Entry(nil, "../x.yaml"), Entry(nil, "OUTER/x.yaml"), Entry(nil, "./report.json"), Entry(nil, "up/x.yaml"))

	It("follows no path in report.json out of the folder", func() {
		victim := filepath.Join(outer, "victim")
		Expect(os.WriteFile(victim, nil, 0o644)).To(Succeed())
		edited := strings.Replace(contents(dir)["report.json"], replay, "../victim", 1)
		Expect(os.WriteFile(filepath.Join(dir, "report.json"), []byte(edited), 0o644)).To(Succeed())
		Expect(reports.Read(dir)).Error().To(MatchError(ContainSubstring("inside the folder")))
		Expect(reports.Write(dir, &result.Report{})).To(Succeed())
		Expect(victim).To(BeARegularFile())
	})

	It("leaves the previous report whole when there is no room", func() {
		before, large := contents(dir), manyRuns(5000)
		var limit syscall.Rlimit
		Expect(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit)).To(Succeed())
		Expect(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max})).To(Succeed())
		err := reports.Write(dir, large)
		Expect(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)).To(Succeed())
		Expect(err).To(MatchError("cannot write the reports to " + dir + ": report.html: file too large"))
		Expect(contents(dir)).To(Equal(before))
	})

	It("makes Read say what is missing", func() {
		Expect(os.Remove(filepath.Join(dir, replay))).To(Succeed())
		Expect(reports.Read(dir)).Error().To(MatchError(ContainSubstring(replay)))
		Expect(reports.Read(outer)).Error().To(MatchError(ContainSubstring("report.json")))
		Expect(os.WriteFile(filepath.Join(outer, "report.json"), []byte("{}"), 0o644)).To(Succeed())
		Expect(reports.Read(outer)).Error().To(MatchError(ContainSubstring("apiVersion")))
	})
})
