package reports_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/result"
)

const lateTitle = "Secret created late: Widget stays Failed/TokenMissing"

// titled is the sample with all that reports of earlier releases lack.
func titled() *result.Report {
	r, thin := sample(), thinPass()
	r.Reference, r.Coverage, r.SetAside = thin.Reference, thin.Coverage, thin.SetAside
	r.ReplayFlags = []string{"--env", "TOKEN", "--env", "MODE"}
	late, loop, note := &r.Findings[0], &r.Findings[1], &r.Notes[0]
	late.Title, late.Message = lateTitle, lateTitle+". Secrets are not watched."
	late.Triggers, late.Given = []string{"Secret created late", "Secret deleted"}, []string{"Namespace shop", "ConfigMap shop/base"}
	loop.Title, loop.Message, loop.Rule = "Killed: Widget is rewritten for ever", "Killed: Widget is rewritten for ever.", "heartbeat"
	note.Title, note.Rule = "ConfigMap edited: the edit stays", "edit-kept"
	r.Runs[0].Finding, r.Runs[0].Findings = note.ID, []string{note.ID, late.ID, loop.ID}
	return r
}

var _ = Describe("A finding with a title", func() {
	It("opens with it in the terminal, and shows its other triggers and its set-up", func() {
		Expect(printed(titled(), "out")).To(And(
			HavePrefix("FINDING lost-trigger "+lateTitle+` [lost-trigger-3f9a1c]
  Secrets are not watched.
  Also triggered by:
    - Secret deleted
  Given: Namespace shop, ConfigMap shop/base
  Steps:
`),
			ContainSubstring(`FINDING hot-loop Killed: Widget is rewritten for ever [hot-loop-77b0e2]
  Rule: heartbeat would set this aside, but your settings make it fail.
  Replay: First export TOKEN, MODE; reports hold no values of variables.
    reconverge run out/replays/loop.yaml --env TOKEN --env MODE -- ./bin/manager `),
			ContainSubstring(`Note: wedged ConfigMap edited: the edit stays [wedged-0c41d8]
  The controller may leave this field to its users.
  To make such notes fail, set rules: {edit-kept: fail}
`)))
	})

	It("is listed by it in report.html", func(ctx SpecContext) {
		wide, narrow := inChromium(ctx, titled())
		for _, window := range []observed{wide, narrow} {
			Expect(strings.Count(window.Text, lateTitle)).To(Equal(2), "in the list, and over its card")
			Expect(window.Text).To(And(
				ContainSubstring("Secret deleted"), ContainSubstring("ConfigMap shop/base"), ContainSubstring("rules: {edit-kept: fail}"),
				ContainSubstring("First export TOKEN"), ContainSubstring("17 of 88"), ContainSubstring("roles is forbidden")))
			Expect(window.AllText).To(And(ContainSubstring("also finding 2: Killed"), ContainSubstring("also note 3: ConfigMap edited")))
		}
	})

	It("is in the JUnit failure of each run that showed it, beside that run's others", func() {
		got := junitOf(titled())
		Expect(got.Failures).To(Equal(2))
		Expect(got.Suites[0].Cases[0].Failure).To(And(ContainSubstring(lateTitle), ContainSubstring("Killed: "), Not(ContainSubstring("edited"))))
	})
})
