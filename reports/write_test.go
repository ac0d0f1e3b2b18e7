package reports_test

import (
	"io/fs"
	"os"
	"path/filepath"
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
		Expect(contents(dir)).To(HaveLen(8))
	})

	It("writes empty lists as lists", func() {
		Expect(written(&result.Report{})["report.json"]).To(And(
			ContainSubstring(`"findings": []`), ContainSubstring(`"runs": []`), ContainSubstring(result.APIVersion)))
	})

	It("removes the previous report's replay files, and no other file", func() {
		Expect(os.WriteFile(filepath.Join(dir, "replays/mine.yaml"), []byte("mine"), 0o644)).To(Succeed())
		Expect(reports.Write(dir, &result.Report{})).To(Succeed())
		Expect(contents(dir)).To(And(HaveLen(5), HaveKeyWithValue("replays/mine.yaml", "mine")))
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
