package judge

import (
	"slices"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/model/object"
)

// IsCRD reports whether a manifest is a CustomResourceDefinition.
func IsCRD(obj scenario.Object) bool { return object.KeyOf(obj.Unstructured).IsCRD() }

// InstallsCRD reports whether a step applies a CRD.
func InstallsCRD(step scenario.Step) bool { return slices.ContainsFunc(step.Apply, IsCRD) }

// Disturbs reports whether a step begins or ends a fault, or acts on the subject, and so leaves the inputs as they are.
func Disturbs(step scenario.Step) bool {
	return step.Fault != nil || step.Heal != nil || step.Experiment != nil ||
		step.Stop != nil || step.Start != nil || step.Restart != nil || step.Pause != nil || step.Resume != nil ||
		step.Failover != nil || step.Rollout != nil || step.RestartNode != nil
}
