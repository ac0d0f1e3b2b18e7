package scenario

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/chaos"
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

var experimentAction = action{
	name:     "experiment",
	is:       func(s Step) bool { return s.Experiment != nil },
	describe: func(s Step) string { return "experiment: " + s.Experiment.String() },
	check:    func(v *validator, s *Step) { v.experiment(s.Experiment) },
	touches: func(s Step) Effect {
		effect := Effect{Disturbs: true, Trigger: "Chaos Mesh experiment"}
		if s.Experiment.Type != "" {
			effect.From, effect.To = Running, Running
		}
		return effect
	},
	take: func(ctx context.Context, r Runner, s Step) error {
		return r.Faults.Experiment(ctx, *s.Experiment, s.Source)
	},
	refuse: func(s Step, in Platform) error {
		switch {
		case !in.HasNodes:
			return errors.New("an experiment needs a cluster with nodes, in which Chaos Mesh is installed; " +
				"name one to the reconverge command with --cluster kind --cluster-name NAME, as docs/kind.md shows")
		case s.Experiment.Type != "" && !in.Deployed:
			return fmt.Errorf("a %s acts on the controller's pods, and a process has none; "+
				"deploy the controller with --deploy, or use a restart or a fault step", s.Experiment.Type)
		}
		return nil
	},
}

const chaosMeshGroup = "chaos-mesh.org"

// ExperimentTypes lists the values of Experiment.Type.
var ExperimentTypes = []string{
	string(chaos.PodKill), string(chaos.PodFailure), string(chaos.Partition), string(chaos.NetworkDelay), string(chaos.ClockSkew),
}

// String returns a short phrase, such as "partition for 20s".
func (e Experiment) String() string {
	text := describeObjects(e.Manifest)
	switch e.Type {
	case chaos.PodKill:
		text = "pod kill"
	case chaos.PodFailure:
		text = "pod failure"
	case chaos.Partition:
		text = "partition"
	case chaos.NetworkDelay:
		text = e.Latency.Duration.String() + " delay"
	case chaos.ClockSkew:
		text = e.Offset.Duration.String() + " clock skew"
	}
	if e.Duration.Duration != 0 {
		text += " for " + e.Duration.Duration.String()
	}
	return text
}

func (v *validator) experiment(e *Experiment) {
	if !v.require(e.Type != "" != (len(e.Manifest) > 0), nil, "experiment needs exactly one of type and manifest") {
		return
	}
	if e.Type != "" {
		oneOf(v, &e.Type, "experiment type", ExperimentTypes...)
	}
	duration, latency, offset := e.Duration.Duration, e.Latency.Duration, e.Offset.Duration
	_, written := v.places[&e.Duration]
	v.require(duration == 0 && !written || lastsReasonably(duration), &e.Duration, "duration must be from 1s to %s", maxExperiment)
	v.require(duration == 0 || e.Type != chaos.PodKill, &e.Duration, "a podKill is over at once, so it takes no duration; podFailure lasts")
	v.require(latency == 0 || e.Type == chaos.NetworkDelay, &e.Latency, "latency applies only to the type delay")
	v.require(e.Type != chaos.NetworkDelay || latency >= time.Microsecond && latency <= maxExperiment, &e.Latency,
		"a delay needs a latency from 1us to %s, such as 500ms", maxExperiment)
	v.require(offset == 0 || e.Type == chaos.ClockSkew, &e.Offset, "offset applies only to the type clockSkew")
	v.require(offset != 0 || e.Type != chaos.ClockSkew, &e.Offset, "a clockSkew needs an offset, such as -10m")
	v.require(len(e.Manifest) < 2, nil, "a step takes one experiment, but this has %d objects; give each its own step", len(e.Manifest))
	if v.objectList(e.Manifest, "manifest"); v.err == nil && len(e.Manifest) == 1 {
		v.experimentManifest(e.Manifest[0], duration != 0)
	}
}

func (v *validator) experimentManifest(o Object, hasOtherDuration bool) {
	defer v.enter(o.Source)()
	kind := o.GetKind()
	v.require(groupOf(o.GetAPIVersion()) == chaosMeshGroup, nil, "an experiment's apiVersion is %s/v1alpha1, not %s", chaosMeshGroup, o.GetAPIVersion())
	// The last three are Chaos Mesh's own records, with no conditions to wait for.
	v.require(strings.HasSuffix(kind, "Chaos") && !slices.Contains([]string{"PodNetworkChaos", "PodIOChaos", "PodHttpChaos"}, kind), nil,
		"a %s is not a single experiment; give one such as a PodChaos or a NetworkChaos", kind)
	if value, _, _ := unstructured.NestedFieldNoCopy(o.Object, "spec", "duration"); value != nil && !hasOtherDuration {
		text, _ := value.(string)
		duration, err := time.ParseDuration(text)
		v.require(err == nil && lastsReasonably(duration), nil, "spec.duration must be from 1s to %s, with a unit", maxExperiment)
	}
}

func lastsReasonably(d time.Duration) bool { return d >= time.Second && d <= maxExperiment }
