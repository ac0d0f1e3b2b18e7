package chaos

// Experiment is a Chaos Mesh experiment.
type Experiment struct{}
