// Package project reads reconverge.yaml, and drafts one for a project.
package project

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconverge/reconverge/internal/model/scenario"
)

// FileName is the name of the configuration file.
const FileName = "reconverge.yaml"

const kind = "Config"

// Config holds what a project would otherwise pass on each command line.
type Config struct {
	APIVersion string
	Kind       string
	// Install is what the project installs in a cluster. Each path may also be a Helm chart.
	Install []string
	// Values are files of values for the charts, and Set holds KEY=VALUE as Helm's --set takes it.
	Values, Set []string
	// CRDs are installed before anything else. Like the other paths, each is a file, a folder or a kustomization.
	CRDs []string
	// Manifests are the objects to explore with.
	Manifests []string
	// Updates are second versions of objects in Manifests.
	Updates []string
	// Alternatives each have objects to start from in place of those in Manifests with their names.
	Alternatives []string
	// Given objects are in the cluster before the controller starts.
	Given []string
	// Webhooks are the controller's webhook configurations.
	Webhooks []string
	// Command starts the controller.
	Command []string
	// UpgradeFrom is the program of the previous version, and UpgradeFromInstall what that installs.
	UpgradeFrom        string
	UpgradeFromInstall []string
	// Edits give values for the fields that explore edits, or leave them out.
	Edits []scenario.Edit
	// Env adds to the controller's environment.
	Env map[string]string
	// Workloads is real, ready or manual. Default: explore chooses between the first two.
	Workloads string
	// Surroundings has the fields that are written as in a scenario: namespace, subject, externals, controllers, standIns, podCommands and podLogs.
	Surroundings scenario.Spec
	// Within is the deadline to converge. Zero leaves it to the caller.
	Within metav1.Duration
	// Clock is virtual or real. Default: the first wherever it works.
	Clock string
	// Cold says that no run is screened on a live cluster.
	Cold bool
	// KubernetesVersion chooses the API server, as 1.33 or 1.33.4.
	KubernetesVersion string
	// SelfContained puts the CRDs and the install into replay files, and KeepLogs keeps the files of passing runs.
	SelfContained, KeepLogs bool
	// Jobs is the number of runs at one time. Zero leaves it to the caller.
	Jobs int
	// Ignore lists objects and fields to leave out of comparisons.
	Ignore []scenario.Ignore
	// Rules switches judging rules by name.
	Rules map[string]scenario.RuleMode
	// Healthy names the conditions that say that an object works, and Final those that by design are never revised.
	Healthy, Final []scenario.KindCondition
	// MinCoverage is the percentage of planned runs below which a pass is inconclusive. Default: the first round decides.
	MinCoverage *float64
	// Accept lists findings that are by design.
	Accept []Accepted
}

// Accepted is a finding that does not fail an invocation, and why.
type Accepted struct {
	ID     string
	Reason string
}
