package reports

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/spelling"
)

// This file holds the wording of a finding that the terminal, JUnit and HTML reports share.

// headline is a finding's first line. Reports of earlier releases have no titles.
func headline(f result.Finding) string { return cmp.Or(f.Title, f.Object) }

// account is the message without the title that it begins with.
func account(f result.Finding) string {
	if rest, found := strings.CutPrefix(f.Message+" ", f.Title+". "); found && f.Title != "" {
		return strings.TrimSuffix(rest, " ")
	}
	return f.Message
}

// otherTriggers are those that the title does not tell of.
func otherTriggers(f result.Finding) []string { return f.Triggers[min(1, len(f.Triggers)):] }

// ruleOfNote says how to switch the rule that made a note.
func ruleOfNote(f result.Finding) string {
	if f.Rule == "" {
		return ""
	}
	return fmt.Sprintf("To make such notes fail, set rules: {%s: fail}", f.Rule)
}

// ruleOfFinding says why a rule did not set a finding aside.
func ruleOfFinding(f result.Finding) string {
	if f.Rule == "" {
		return ""
	}
	return fmt.Sprintf("%s would set this aside, but your settings make it fail.", f.Rule)
}

// evidence says how often a finding showed.
func evidence(f result.Finding) string {
	var parts []string
	if len(f.Runs) > 0 {
		parts = append(parts, "seen in "+spelling.Count(len(f.Runs), "run"))
	}
	if f.Attempts > 0 {
		parts = append(parts, fmt.Sprintf("recurred in %d of %s", f.Recurred, spelling.Count(f.Attempts, "repeat")))
	}
	return strings.Join(parts, ", ")
}

// replayCommand can be pasted into a shell in the directory where the invocation ran.
func replayCommand(r *result.Report, f result.Finding, dir string) string {
	name := filepath.Join(dir, f.Replay)
	if strings.HasPrefix(name, "-") {
		name = "./" + name
	}
	return commandLine(r, append([]string{"run", name}, r.ReplayFlags...))
}

// runCommand makes one run alone, and leaves the report in dir as it is. It is empty if no command line made the report.
func runCommand(r *result.Report, run result.Run, dir string) string {
	const again = "again"
	if len(r.Invocation) == 0 {
		return ""
	}
	if filepath.Base(dir) != again {
		dir = filepath.Join(dir, again)
	}
	return commandLine(r, append(slices.Clip(r.Invocation), "--only", run.ID, "--out", dir))
}

func commandLine(r *result.Report, args []string) string {
	command := "reconverge " + shellescape.QuoteCommand(args)
	if slices.Contains(r.ReplayFlags, "--deploy") {
		return command
	}
	return command + " -- " + cmp.Or(r.Subject, "COMMAND")
}

// replayNeeds names the variables whose values the replay command leaves out.
func replayNeeds(r *result.Report) string {
	var names []string
	for i := 1; i < len(r.ReplayFlags); i++ {
		if r.ReplayFlags[i-1] == "--env" {
			names = append(names, r.ReplayFlags[i])
		}
	}
	var needs []string
	if len(names) > 0 {
		needs = append(needs, "First export "+strings.Join(names, ", ")+"; reports hold no values of variables.")
	}
	if slices.Contains(r.ReplayFlags, "--set") {
		needs = append(needs, "Add =VALUE to each --set; reports hold no secret values.")
	}
	return strings.Join(needs, " ")
}
