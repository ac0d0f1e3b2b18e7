package scenario

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconverge/reconverge/chaos"
)

// Experiment is a Chaos Mesh experiment. Exactly one of Type and Manifest is
// set. In a file, a bare path or object stands for Manifest.
type Experiment struct {
	// Type builds an experiment on all the controller's pods.
	Type chaos.ExperimentType `json:"type,omitempty"`
	// Manifest is one experiment of your own, such as a PodChaos or a StressChaos.
	Manifest Objects `json:"manifest,omitempty"`
	// Duration is how long an action that lasts does so. Default: the manifest's spec.duration, or else 30s.
	Duration metav1.Duration `json:"duration,omitzero"`
	// Latency is what a delay adds to each packet.
	Latency metav1.Duration `json:"latency,omitzero"`
	// Offset is what a clockSkew adds to the clock; it may be negative.
	Offset metav1.Duration `json:"offset,omitzero"`
}
