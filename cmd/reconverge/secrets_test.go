package main

import (
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

// failsAtOnce is a spec's end that no controller meets.
const failsAtOnce = `
 within: 1s
 expect: [{object: {kind: ConfigMap, name: source}, fields: {data: {x: other}}}]`

// allReports returns the output together with the reports.
func allReports(output string) string {
	GinkgoHelper()
	for _, name := range []string{"report.json", "report.html", "junit.xml", "summary.md"} {
		output += written("reconverge-out", name)
	}
	return output
}

var _ = Describe("Reports", func() {
	It("hold no part of a long token, a variable, a URL's password or a document's field, and keep the product's name", func() {
		token := strings.Repeat("T0k3nQz8Lw", 20)
		file := testobj.ScenarioFile(`
 steps:
 - apply:
    apiVersion: v1
    kind: Secret
    metadata: {name: db}
    stringData: {token: ` + token + `, password: "p@ss/w0rd!", config.json: '{"db": {"key": "f1eldV4lue"}}', type: redis}
 - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: redis-main}}
 - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: source}, data: {x: ` + token + `}}` + failsAtOnce)
		script := testobj.File("blab.sh", `echo "redis says $LICENCE db://me:p%40ss%2Fw0rd%21@host f1eldV4lue."; exec "$1" idle`)
		output := reconverge(result.ExitFindings, "run", file, "--jobs=1", "--horizon=1s", "--env=LICENCE=env5ecretValue", "--", "sh", script, quirk)

		expectNoSecret(allReports(output), "a report", token[:10], "env5ecret", "w0rd", "f1eldV4lue")
		Expect(output).To(And(ContainSubstring("redis-main"), MatchRegexp(`got "?\[redacted\]`)))
		Expect(written("reconverge-out", "report.json")).To(ContainSubstring("redis says [redacted] db://me:[redacted]@host [redacted]."))
	})

	It("give a replay command that names the variables, and works once they are exported", func() {
		config := testobj.File("other.yaml", "apiVersion: reconverge.dev/v1alpha1\nkind: Config\nenv: {FROM_FILE: f1leValue}\n"+
			"rules: {clock: off}\nhealthy: [{type: Serving}]\nfinal: [{type: Denied}]")
		script := testobj.File("needy.sh", `test "$LICENCE/$FROM_FILE" = "env5ecret value/f1leValue" && exec "$1" idle`)
		output := reconverge(result.ExitFindings, "run", testobj.ScenarioFile("\n steps: [{apply: "+source+"}]"+failsAtOnce),
			"--jobs=1", "--horizon=1s", "--config", config, "--env=LICENCE=env5ecret value", "--", "sh", script, quirk)
		expectNoSecret(allReports(output), "a report", "env5ecret", "f1leValue")
		Expect(string(report("reconverge-out").Findings[0].ReplayFile)).To(
			MatchRegexp(`clock: "off"\s+healthy:\s+- {type: Serving}\s+final:\s+- {type: Denied}`))

		replay := argumentsOf(regexp.MustCompile(`reconverge run .*`).FindString(output))
		Expect(reconverge(result.ExitBadInput, replay...)).To(ContainSubstring("--env LICENCE: there is no such variable"))
		GinkgoT().Setenv("LICENCE", "env5ecret value")
		expectNoSecret(allReports(reconverge(result.ExitFindings, replay...)), "a report of the replay", "env5ecret")
	})
})
