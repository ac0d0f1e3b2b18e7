// Package result is the outcome of an invocation: the content of report.json,
// and all that reports may read. Secret values are masked as they get here, by
// redact.Clean, which the redact tags are for.
package result

import (
	"time"

	"github.com/reconverge/reconverge/internal/model/trace"
)

// APIVersion is the version of the report format.
const APIVersion = "reconverge.dev/v1alpha1"

// Report is the outcome of one invocation.
type Report struct {
	APIVersion string `json:"apiVersion" redact:"keep"`
	// Mode is run or explore.
	Mode string `json:"mode" redact:"keep"`
	// Subject describes the controller under test, such as by its command.
	Subject   string    `json:"subject" redact:"whole"`
	Seed      int64     `json:"seed"`
	Shard     Shard     `json:"shard,omitzero"`
	StartedAt time.Time `json:"startedAt"`
	Seconds   float64   `json:"seconds"`
	// Clock is the controller's. WhyRealClock says why there was no virtual one, unless the real one was asked for.
	Clock        Clock  `json:"clock,omitempty" redact:"keep"`
	WhyRealClock string `json:"whyRealClock,omitempty"`
	// Plan is equal in the shards of one plan. It is empty for a whole.
	Plan string `json:"plan,omitempty" redact:"keep"`
	// ReplayFlags are the arguments that lead a replay to the same cluster and deployment, and name its variables.
	ReplayFlags []string `json:"replayFlags,omitempty" redact:"whole"`
	// Invocation are the arguments, up to COMMAND, that plan the same runs again.
	Invocation []string `json:"invocation,omitempty" redact:"whole"`
	// Interrupted says that a signal or an error ended the invocation early.
	Interrupted bool    `json:"interrupted,omitempty"`
	Summary     Summary `json:"summary"`
	// Reference is what an exploration's reference run reached.
	Reference *Reference `json:"reference,omitempty"`
	// Coverage says how much of each family of runs was made.
	Coverage []Coverage `json:"coverage,omitempty"`
	// Edits says, for each sample, how many of its fields were edited.
	Edits []Edited `json:"edits,omitempty"`
	// Writes are the sorts that the controller made.
	Writes []Write `json:"writes,omitempty"`
	// Rights counts those that its role grants.
	Rights int   `json:"rights,omitempty"`
	Code   *Code `json:"code,omitempty" redact:"keep"`
	// MinCoverage is the percentage of planned runs below which a pass is inconclusive.
	MinCoverage float64 `json:"minCoverage,omitempty"`
	// HasMinCoverage says that the user has given one, even if that is 0. It then decides in place of FirstRound.
	HasMinCoverage bool       `json:"hasMinCoverage,omitempty"`
	FirstRound     FirstRound `json:"firstRound,omitzero"`
	// Properties counts, for each, the runs in which it held, was violated or was not checked.
	Properties []Tally `json:"properties,omitempty"`
	// Uncompared are the fields that were left out of the comparisons, because they vary by themselves or are ignored.
	Uncompared []Uncompared `json:"uncompared,omitempty"`
	// SetAside counts what each rule kept from being a finding.
	SetAside []SetAside `json:"setAside,omitempty"`
	// DefaultCommands are those that the controller ran in simulated Pods, and that succeeded with no output for want of an answer.
	DefaultCommands []string `json:"defaultCommands,omitempty" redact:"short"`
	// StandIns are the kinds of other projects whose status the harness wrote, in place of their controllers.
	StandIns []string `json:"standIns,omitempty" redact:"keep"`
	// RefusedConnections are the hosts and ports that it tried to reach from its sandbox, and that nothing stood in for.
	RefusedConnections []string `json:"refusedConnections,omitempty"`
	// UnusedRights are those that the controller's role grants and that no run needed, each as VERB RESOURCE (GROUP).
	UnusedRights []string `json:"unusedRights,omitempty" redact:"keep"`
	// Findings fail the invocation. The surest come first.
	Findings []Finding `json:"findings"`
	// Notes are differences that may well be by design. They do not fail it.
	Notes []Finding `json:"notes,omitempty"`
	// Accepted are findings that the user has accepted, each with a reason.
	Accepted []Finding `json:"accepted,omitempty"`
	Warnings []string  `json:"warnings,omitempty"`
	// UnusedAccepts are the accepted IDs that matched nothing in a shard of an exploration that ran in full.
	UnusedAccepts []string `json:"unusedAccepts,omitempty" redact:"keep"`
	// Unmatched are the patterns of --only that matched no run. Another shard may have planned one.
	Unmatched []string `json:"unmatched,omitempty" redact:"keep"`
	Runs      []Run    `json:"runs"`
	// LeftOut are planned runs that were not judged and do not count, each with a message that says why.
	LeftOut []Run `json:"leftOut,omitempty"`
	// Inputs are the paths of the files and folders that the invocation read. Writing the reports leaves them as they are.
	Inputs []string `json:"-" redact:"keep"`
	// Drafts are the files that were written while it was under way. Writing the reports removes those that they do not name.
	Drafts []string `json:"-" redact:"keep"`
}

// Shard is the part of a plan that one invocation ran. The zero value is the whole.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// Summary counts the planned runs. Repeats, baselines and experiments are not among them.
type Summary struct {
	Runs         int `json:"runs"`
	Passed       int `json:"passed"`
	Failed       int `json:"failed"`
	Inconclusive int `json:"inconclusive"`
	LeftOut      int `json:"leftOut,omitempty"`
}

// Outcome is the verdict on one run.
type Outcome string

// The outcomes. A run whose only finding is a note or accepted has passed.
const (
	Passed       Outcome = "passed"
	Failed       Outcome = "failed"
	Inconclusive Outcome = "inconclusive"
	Skipped      Outcome = "skipped"
)

// Run is one order with one set of faults.
type Run struct {
	// ID is unique in the plan, and the same in every shard.
	ID       string `json:"id" redact:"keep"`
	Scenario string `json:"scenario"`
	// Order describes the steps without their faults: a row of the report's grid.
	Order string `json:"order"`
	// Family is the sort of fault, such as kill, or empty for none: a column of the grid.
	Family string `json:"family,omitempty" redact:"keep"`
	// Fault describes the fault.
	Fault   string   `json:"fault,omitempty"`
	Steps   []string `json:"steps,omitempty" redact:"short"`
	Outcome Outcome  `json:"outcome"`
	// Message says why the run did not pass.
	Message string `json:"message,omitempty"`
	// Finding is the ID of the finding, note or accepted finding that the run showed.
	Finding string `json:"finding,omitempty" redact:"keep"`
	// Findings has the IDs of all that the run showed, Finding first, if there are several.
	Findings []string `json:"findings,omitempty" redact:"keep"`
	// Fired says where each fault fired.
	Fired   []string `json:"fired,omitempty"`
	Seconds float64  `json:"seconds"`
	// Live says that the controller was up already, and had been through other runs.
	Live bool `json:"live,omitempty"`
	// Command makes this run alone. It is composed when the report is written.
	Command string `json:"command,omitempty" redact:"keep"`
	// Files is the folder that has its log and its end state, relative to the report, if they were kept.
	Files string `json:"files,omitempty" redact:"keep"`
}

// Evidence is what a run leaves for a person to read.
type Evidence struct {
	Events []trace.Event
	// State is the cluster's objects as YAML, without secrets.
	State []byte `redact:"keep"`
}

// Class is the diagnosis of a failure.
type Class string

// The classes.
const (
	LostTrigger Class = "lost-trigger"
	Wedged      Class = "wedged"
	Slow        Class = "slow"
	HotLoop     Class = "hot-loop"
	Crash       Class = "crash"
	Violation   Class = "violation"
	Forbidden   Class = "forbidden"
	Disruption  Class = "disruption"
)

// Finding is one distinct bug.
type Finding struct {
	// ID stays the same from one invocation to the next, so that a user can accept the finding.
	ID    string `json:"id" redact:"keep"`
	Class Class  `json:"class"`
	// Kin are patterns, for [Covers], of the IDs that cover this finding. Another shard may find its cause under one of them.
	Kin []string `json:"kin,omitempty" redact:"keep"`
	// Roots are hashes of the flaws that it points to. A finding of another shard that has one of them is the same.
	Roots []string `json:"roots,omitempty" redact:"keep"`
	// Parts are the other failures that point to one of those, each with an ID of its own.
	Parts []Part `json:"parts,omitempty"`
	// Object is the object that went wrong, as Kind/namespace/name.
	Object string `json:"object"`
	// Title is the trigger and its effect, in a line.
	Title string `json:"title,omitempty"`
	// Triggers are the changes and faults that lead to it. The replay file has the first.
	Triggers []string `json:"triggers,omitempty"`
	// Message is one paragraph for a person. It begins with the title.
	Message string `json:"message"`
	// Hint says how such a bug is usually fixed.
	Hint string `json:"hint,omitempty"`
	// Replay is the path of the replay file, relative to the report.
	Replay   string `json:"replay" redact:"keep"`
	Scenario string `json:"scenario"`
	// Log and State are the paths, relative to the report, of the failing run's log and of the objects that it ended with.
	Log   string `json:"log,omitempty" redact:"keep"`
	State string `json:"state,omitempty" redact:"keep"`
	// Given names the objects that are there before the first step.
	Given []string `json:"given,omitempty"`
	// Steps describes the steps of the replay file.
	Steps []string `json:"steps,omitempty" redact:"short"`
	// Runs are the IDs of the runs that showed it.
	Runs []string `json:"runs,omitempty" redact:"keep"`
	// Recurred of Attempts is how often the failure came back when its run was repeated.
	Recurred int `json:"recurred"`
	Attempts int `json:"attempts"`
	// Reason says why a note is doubtful, or why the user accepted the finding.
	Reason string `json:"reason,omitempty"`
	// Rule names the rule that made it a note, or would have but for the user's settings.
	Rule string `json:"rule,omitempty" redact:"keep"`
	// Differences is the diff of the end states.
	Differences []Difference `json:"differences,omitempty"`
	// Failing is the trace of a failing run, the controller's output included.
	Failing []trace.Event `json:"failing,omitempty"`
	// Passing is the trace of the nearest run that passed, if there is one.
	Passing []trace.Event `json:"passing,omitempty"`
	// ReplayExcerpt is the replay file without its secrets and its CRDs.
	ReplayExcerpt string `json:"replayExcerpt,omitempty" redact:"keep"`
	// ReplayFile is the content of the replay file.
	ReplayFile []byte `json:"-" redact:"keep"`
	// StateFile is the content of the file that State names.
	StateFile []byte `json:"-" redact:"keep"`
}

// Difference is one field, or one whole object, that is not as it should be.
type Difference struct {
	// Object is the object, as Kind/namespace/name.
	Object string `json:"object"`
	// Field is the field's path, or empty for the whole object.
	Field string `json:"field,omitempty"`
	// Want and Got are the values as text; empty means absent.
	Want string `json:"want,omitempty" redact:"short"`
	Got  string `json:"got,omitempty" redact:"short"`
}

// Progress is told what happens while an invocation is under way. Calls never overlap.
type Progress interface {
	// Planned announces more runs.
	Planned(runs int)
	// Phase says what the harness is busy with, in a few words.
	Phase(text string)
	// Finished reports a planned run's outcome.
	Finished(run Run)
	// Found reports a finding as soon as it has recurred, before it is shrunk.
	Found(finding Finding)
}

// Follower is told what happens in one run at a time.
type Follower interface {
	// Begin announces a run, by its ID.
	Begin(id string)
	Happened(event trace.Event)
}
