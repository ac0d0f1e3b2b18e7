package chaos

// ExperimentType names a Chaos Mesh experiment on all the pods of a controller that is a Deployment.
type ExperimentType string

// The values of ExperimentType. All but PodKill last for a time.
const (
	// PodKill deletes the pods with no grace period.
	PodKill ExperimentType = "podKill"
	// PodFailure keeps the pods, and stops their containers from running.
	PodFailure ExperimentType = "podFailure"
	// Partition drops what the pods send to the API server.
	Partition ExperimentType = "partition"
	// NetworkDelay holds back what the pods send to the API server.
	NetworkDelay ExperimentType = "delay"
	// ClockSkew shifts the pods' wall clock.
	ClockSkew ExperimentType = "clockSkew"
)
