package edits

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// Lab is a cluster and a controller to try a sample's versions on. Create and Try are called concurrently.
type Lab interface {
	// DryRun lends out a function that says whether the server would take an object as an update of the sample.
	DryRun(use func(accepts func(*unstructured.Unstructured) bool))
	// Create says what comes of creating a version in a clean cluster.
	Create(Version) Creation
	// Try makes a change in a hurry, and compares the end with a fresh create.
	Try(Change) Trial
	// Walk takes the sample through versions in one run. For each that it reaches, it returns the children that the controller changed, in order.
	Walk([]Version) [][]string
	// Plan has a change made in earnest.
	Plan(Change)
	// Alike reports whether the fresh creates of two versions lead to the same state, the sample aside.
	Alike(a, b Version) bool
	// HasEnded reports whether the time is up.
	HasEnded() bool
}

// Creation is the outcome of a fresh create.
type Creation struct {
	Fitness Fitness
	// Complaints are the words in which the server, the controller or a Pod's status says what is wrong.
	Complaints []string
	// Texts, if it is Fit, lists the fields and values at which the state differs from the one that the sample leads to.
	Texts func() []string
}

// Fitness says whether a version is evidence about updates.
type Fitness int

// The values of Fitness.
const (
	// Untried: the server refused it, its Pods do not start, or the run could not be made.
	Untried Fitness = iota
	// Fit: it works as well as the sample does.
	Fit
	// Narrower: it works, and lacks something that the sample leads to. It may hide what other fields do.
	Narrower
	// Failing: the controller reports or logs a failure, or makes nothing.
	Failing
	// Breaking: the controller crashes, loops, or lacks a right.
	Breaking
)

// Trial is the outcome of a change.
type Trial struct {
	// Refused says that the server did not take the change, and Failed that the controller got it wrong.
	Refused, Failed bool
	// Clues are the fields and values that differ. There are none where one cause may account for all.
	Clues []string
}
