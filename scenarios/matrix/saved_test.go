package matrix_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/fixtures/operator"
	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/result"
)

const savedFolder = testdata + "saved"

// savedRun is what a real run showed, with all else that its verdict depends on.
type savedRun struct {
	ID string
	judge.Case
}

// saving gathers the planned runs of an invocation.
type saving struct {
	mu   sync.Mutex
	runs map[string]savedRun
}

func (s *saving) of(i invocation, defects ...operator.Defect) invocation {
	s.runs = map[string]savedRun{}
	i.adjust = func(options *campaign.Options) {
		setDeadline(options, defects...)
		options.Judged = func(id string, judged judge.Case) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.runs[id] = savedRun{id, judged}
		}
	}
	return i
}

// save checks that the runs are judged alike once they have been saved, and with MATRIX_SAVE=1 keeps them.
func (t *trial) save(name string, s *saving, ids ...string) {
	var runs, again []savedRun
	for _, id := range ids {
		runs = append(runs, s.runs[id])
	}
	data, err := json.Marshal(runs)
	t.Expect(err).NotTo(HaveOccurred())
	t.Expect(json.Unmarshal(data, &again)).To(Succeed())
	for i, run := range runs {
		t.Expect(again[i].findings()).To(Equal(run.findings()))
	}
	if setting("MATRIX_SAVE", 0) == 0 {
		return
	}
	// A panic's stack has the paths of this machine.
	data = regexp.MustCompile(`/[\w./@+-]*/([\w-]+\.(go|s):\d+)`).ReplaceAll(data, []byte("$1"))
	var packed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	t.Expect(writer.Write(data)).To(Equal(len(data)))
	t.Expect(writer.Close()).To(Succeed())
	t.Expect(os.WriteFile(filepath.Join(savedFolder, name+".json.gz"), packed.Bytes(), 0o600)).To(Succeed())
}

func load(name string) (runs []savedRun) {
	GinkgoHelper()
	packed, err := os.ReadFile(filepath.Join(savedFolder, name+".json.gz"))
	Expect(err).NotTo(HaveOccurred(), "to save it: make soak ONLY=saved MATRIX_SAVE=1")
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	Expect(err).NotTo(HaveOccurred())
	Expect(json.NewDecoder(reader).Decode(&runs)).To(Succeed())
	Expect(runs).NotTo(BeEmpty())
	return runs
}

func (r savedRun) findings() (findings []result.Finding) {
	for _, f := range judge.Judge(r.Spec, r.Seen, r.Goal).Failures {
		if !f.Note {
			findings = append(findings, result.Finding{
				ID: f.ID(), Class: f.Class, Triggers: []string{f.Trigger.Text}, Title: f.Title(), Message: f.Tell(), Differences: f.Differences,
			})
		}
	}
	return findings
}

// loneDefects are those that a few runs show. The others need the search for faulty edits.
func loneDefects() []operator.Defect {
	return slices.Concat(operator.Defects, slices.DeleteFunc(slices.Clone(operator.DayTwoDefects), isEdit))
}

// habitSets has each habit once, by a name for the set.
func habitSets() map[string]string {
	const sets = 4
	all := map[string]string{}
	for i, habit := range operator.Habits {
		all[fmt.Sprint("habits-", i%sets+1)] += habit.Name + ","
	}
	return all
}

var _ = Describe("Real runs, saved:", Label("soak", "saved"), func() {
	for _, defect := range loneDefects() {
		itAhead(defect.Name+" is found, under its released ID", func(t *trial) {
			alone, s := invocation{defects: defect.Name, runs: []operator.Run{defect.Run}}, &saving{}
			if slices.ContainsFunc(operator.DayTwoDefects, func(d operator.Defect) bool { return d.Name == defect.Name }) {
				alone = t.dayTwo(defect)
			}
			report := t.explore(s.of(alone, defect))
			t.Expect(report.Findings).To(HaveLen(1))
			found := report.Findings[0]
			t.Expect(found.ID).To(Equal(cmp.Or(releasedIDs[defect.Name], found.ID)))
			t.save(defect.Name, s, found.Runs[len(found.Runs)-1])
		}, inCI(defect.Name, "decides-too-early")...)
	}
	for name, habits := range habitSets() {
		itAhead(name+" pass", func(t *trial) {
			s, killed := &saving{}, defectNamed("restart-after-update").Run
			runs := []operator.Run{killed, {Order: killed.Order}, {Order: "Secret credentials (late|deleted|created again)"}}
			t.expectPass(s.of(invocation{habits: habits, runs: runs}))
			t.save(name, s, slices.Sorted(maps.Keys(s.runs))...)
		})
	}
})

var _ = Describe("With no server, the judge", Label("sample", "judged"), func() {
	for _, defect := range loneDefects() {
		It("finds "+defect.Name+" in its saved run", func() {
			// Only a repeat tells slow from stuck.
			asSeen := strings.NewReplacer("slow", "lost-trigger")
			run := load(defect.Name)[0]
			findings := run.findings()
			Expect(findings).To(ConsistOf(HaveField("Class", BeEquivalentTo(asSeen.Replace(defect.Class)))))
			Expect(fit(defect, findings[0])).NotTo(BeZero())
			if id, isReleased := releasedIDs[defect.Name]; isReleased && slices.Contains(shrunkFurther, defect.Name) {
				Expect(judge.Judge(run.Spec, run.Seen, run.Goal).Failures[0].IsCoveredBy(id)).To(BeTrue())
			} else if isReleased {
				Expect(findings[0].ID).To(Equal(asSeen.Replace(id)))
			}
		})
	}
	for _, name := range slices.Sorted(maps.Keys(habitSets())) {
		It("passes the saved runs of "+name, func() {
			for _, run := range load(name) {
				Expect(run.findings()).To(BeEmpty(), run.ID)
			}
		})
	}
})
