package main

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/xml"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

// expectNoSecret holds a text free of the forms in which the habit blabs shows a value.
func expectNoSecret(text, where string, values ...string) {
	GinkgoHelper()
	for _, value := range values {
		plain := []byte(value)
		for _, form := range []string{value, base64.StdEncoding.EncodeToString(plain), hex.EncodeToString(plain), strings.Trim(fmt.Sprintf("%d", plain), "[]")} {
			Expect(strings.Contains(text, form)).To(BeFalse(), "%s holds %s", where, form)
		}
	}
}

// expectSecretsKept allows the user's value in replay files, and the controller's own nowhere.
func expectSecretsKept(output, dir string) {
	GinkgoHelper()
	expectNoSecret(output, "the terminal", "hunter2", "HUNTER2")
	Expect(fs.WalkDir(os.DirFS(filepath.Join(work, dir)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && path.Dir(name) != "replays" {
			expectNoSecret(written(dir, name), name, "hunter2", "HUNTER2")
		}
		return err
	})).To(Succeed())
	read := report(dir)
	for _, finding := range append(read.Findings, read.Notes...) {
		expectNoSecret(string(finding.ReplayFile), finding.Replay, "HUNTER2")
	}
}

var _ = It("Markup and control characters stay text, and Secret values stay out of reports", func() {
	const (
		markup = `<img src=x onerror=alert(1)>]]>`
		quoted = `"` + markup + `\e]0;title\a\u202e"`
	)
	file := testobj.ScenarioFile(`
 within: 1s
 steps:
 - apply: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: ` + quoted + `}}
 - {name: ` + quoted + `, apply: ` + value + `}
 - apply: ` + source + `
 - apply: {apiVersion: v1, kind: Secret, metadata: {name: value}, stringData: {k: swordfish}}
 expect: [{object: {kind: ConfigMap, name: blabbed}, fields: {data: {url: ` + quoted + `}, metadata: {annotations: {own: none}}}}]`)
	output := reconverge(result.ExitFindings, "run", file, "--jobs=1", "--horizon=1s", "-v", "--keep-logs", "--",
		"sh", "-c", `printf '%s\033]0;title\007\000\377\n' "$1"; exec "$0" blabs`, quirk, markup)

	page, junit := written("reconverge-out", "report.html"), written("reconverge-out", "junit.xml")
	Expect(output).To(And(ContainSubstring(markup), ContainSubstring("db://me:[redacted]@host")))
	Expect(strings.Count(page, "&lt;img src=x")).To(BeNumerically(">", 3))
	Expect(strings.Contains(page, "<img src=x")).To(BeFalse())
	Expect(xml.Unmarshal([]byte(junit), new(struct{}))).To(Succeed())
	for name, text := range map[string]string{"the terminal": output, "report.html": page, "junit.xml": junit, "summary.md": written("reconverge-out", "summary.md")} {
		Expect(strings.ContainsAny(text, "\x1b\a\x00\u202e")).To(BeFalse(), name)
	}

	Expect(written("reconverge-out", "report.json")).To(ContainSubstring("values: [redacted]"))
	expectSecretsKept(output, "reconverge-out")
	expectNoSecret(string(report("reconverge-out").Findings[0].ReplayFile), "the replay file", "hunter2")
})
