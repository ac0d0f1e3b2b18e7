package project

import (
	"cmp"
	"slices"

	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// surroundings are the fields that are written as in a scenario.
var surroundings = []string{"namespace", "subject", "externals", "controllers", "standIns", "podCommands", "podLogs"}

func (c *Config) readSurroundings(root *yamltree.Node) error {
	s := &c.Surroundings
	if err := scenariofile.DecodeSurroundings(root, s, surroundings...); err != nil {
		return err
	}
	for _, command := range s.Commands() {
		locateProgram(root, command)
	}
	return nil
}

// Complete returns a scenario's spec with what the project adds to it. Where both say something, the scenario wins.
func (c *Config) Complete(spec scenario.Spec) scenario.Spec {
	own, ours := spec.Subject, c.Surroundings
	spec.Subject = scenario.Subject{
		Replicas:       cmp.Or(own.Replicas, ours.Subject.Replicas),
		ServiceAccount: cmp.Or(own.ServiceAccount, ours.Subject.ServiceAccount),
		Quiet:          cmp.Or(own.Quiet, ours.Subject.Quiet),
		Container:      cmp.Or(own.Container, ours.Subject.Container),
		Args:           cmp.Or(own.Args, ours.Subject.Args),
		Sandbox:        cmp.Or(own.Sandbox, ours.Subject.Sandbox),
	}
	spec.Namespace = cmp.Or(spec.Namespace, ours.Namespace)
	spec.Externals = withOthers(spec.Externals, ours.Externals, func(e scenario.External) string { return e.Name })
	spec.Controllers = withOthers(spec.Controllers, ours.Controllers, func(p scenario.Program) string { return p.Name })
	spec.StandIns = withOthers(spec.StandIns, ours.StandIns, func(s scenario.StandIn) string { return s.Kind })
	spec.PodCommands = withOthers(spec.PodCommands, ours.PodCommands, func(p scenario.PodCommand) [3]string { return [3]string{p.Pod, p.Container, p.Command} })
	spec.PodLogs = withOthers(spec.PodLogs, ours.PodLogs, func(p scenario.PodLog) [2]string { return [2]string{p.Pod, p.Container} })
	spec.Compare = c.Extend(spec.Compare)
	return spec
}

// withOthers returns own, and after them those of others that have another key.
func withOthers[T any, K comparable](own, others []T, key func(T) K) []T {
	return slices.Concat(own, slices.DeleteFunc(slices.Clone(others), func(other T) bool {
		return slices.ContainsFunc(own, func(item T) bool { return key(item) == key(other) })
	}))
}
