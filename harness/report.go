package harness

import "github.com/reconverge/reconverge/internal/model/result"

// Report is the outcome of [Suite.Run] or [Suite.Explore], which have already told the test of it.
type Report struct {
	// Passed, Failed and Inconclusive count the planned runs.
	Passed, Failed, Inconclusive int
	// Findings have failed the test. Notes may well be by design, and have not; nor have Accepted.
	Findings, Notes, Accepted []Finding
}

// Finding is one distinct bug.
type Finding struct {
	// ID stays the same from one test run to the next. See [Suite.Accept].
	ID string
	// Class is lost-trigger, wedged, slow, hot-loop, crash, violation, forbidden or disruption.
	Class string
	// Object is the object that went wrong, as Kind/namespace/name.
	Object string
	// Message is one paragraph for a person.
	Message string
	// Replay is a self-contained scenario file that shows the bug.
	Replay string
}

func reportOf(r *result.Report) Report {
	return Report{
		Passed: r.Summary.Passed, Failed: r.Summary.Failed, Inconclusive: r.Summary.Inconclusive,
		Findings: findingsOf(r.Findings), Notes: findingsOf(r.Notes), Accepted: findingsOf(r.Accepted),
	}
}

func findingsOf(all []result.Finding) (findings []Finding) {
	for _, f := range all {
		findings = append(findings, Finding{ID: f.ID, Class: string(f.Class), Object: f.Object, Message: f.Message, Replay: string(f.ReplayFile)})
	}
	return findings
}
