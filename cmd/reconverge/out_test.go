package main

import (
	"encoding/base64"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

// filesIn returns the content of every file below one of the program's folders, by its path.
func filesIn(dir string) map[string]string {
	GinkgoHelper()
	files := map[string]string{}
	Expect(fs.WalkDir(os.DirFS(work), dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = written(name)
		}
		return err
	})).To(Succeed())
	return files
}

// putFile writes a file in the program's folder, and returns its path there.
func putFile(name, content string) string {
	GinkgoHelper()
	Expect(os.MkdirAll(filepath.Dir(filepath.Join(work, name)), 0o700)).To(Succeed())
	Expect(os.WriteFile(filepath.Join(work, name), []byte(content), 0o600)).To(Succeed())
	return name
}

var _ = Describe("The folder of --out", func() {
	pasted := func(output string) []string {
		return argumentsOf(regexp.MustCompile(`reconverge run .*`).FindString(output))
	}

	It("holds no value of a Secret among the samples, and its replay file fails until the bug is fixed", func() {
		const token = "t0k3nOfTheSample"
		putFile("samples/all.yaml", source+"\n---\n"+strings.Replace(value, "hunter2", token, 1))
		output := reconverge(result.ExitFindings, "explore", "--manifests=samples", "--only=orders", "--keep-logs",
			"--workloads=manual", "--within=1s", "--horizon=1s", "--jobs=2", "--", quirk, "blind")
		replay := pasted(output)
		reconverge(result.ExitFindings, replay...)
		encoded := strings.TrimRight(base64.StdEncoding.EncodeToString([]byte(token)), "=")
		Expect(filesIn("reconverge-out")).To(HaveEach(Not(Or(ContainSubstring(token), ContainSubstring(encoded)))))
		reconverge(result.ExitPassed, append(replay[:len(replay)-1], "plain")...)
	})

	It("loses nothing when the replay command of one of two findings is pasted", func() {
		for _, name := range []string{"first", "second"} {
			text := "apiVersion: reconverge.dev/v1alpha1\nkind: Scenario\nmetadata: {name: source}\nspec:" +
				"\n steps: [{apply: " + source + "}]" + failsAtOnce
			putFile("tests/"+name+".yaml",
				strings.NewReplacer("source", name, "x: other", name+": other").Replace(text))
		}
		output := reconverge(result.ExitFindings, "run", "tests", "--jobs=2", "--horizon=1s", "--", quirk, "idle")
		Expect(report("reconverge-out").Findings).To(HaveLen(2))
		before := filesIn("reconverge-out")

		reconverge(result.ExitFindings, pasted(output)...)
		Expect(report("reconverge-out/again").Findings).To(HaveLen(1))
		after := filesIn("reconverge-out")
		for name, content := range before {
			Expect(after).To(HaveKeyWithValue(name, content))
		}
	})

	It("is refused before any run if it holds the user's summary.md", func() {
		putFile("docs/summary.md", "mine")
		output := reconverge(result.ExitBadInput, "run", testobj.ScenarioFile(bothOrders),
			"--out=docs", "--", quirk, "plain")
		Expect(output).To(ContainSubstring("summary.md"))
		Expect(filesIn("docs")).To(Equal(map[string]string{"docs/summary.md": "mine"}))
	})
})
