package scenario

import (
	"context"
	"errors"
	"slices"
)

// Upgrade hands over from the previous version of the controller to the one under test.
type Upgrade struct {
	// From is the previous version's install, of which the CRDs and roles are in force until the step. Default: today's.
	From Objects `json:"from,omitempty"`
}

var upgradeAction = action{
	name:     "upgrade",
	bare:     true,
	is:       func(s Step) bool { return s.Upgrade != nil },
	describe: always("upgrade"),
	check: func(v *validator, s *Step) {
		v.upgrades++
		v.require(v.upgrades == 1, nil, "a run has only one upgrade")
		v.objectList(s.Upgrade.From, "from")
	},
	touches: does(Effect{Disturbs: true, Restarts: true, Hidden: true, Trigger: "Upgrade", From: Running | Stopped, To: Running}),
	take:    func(ctx context.Context, r Runner, _ Step) error { return r.Upgrader.Upgrade(ctx) },
	refuse: func(_ Step, in Platform) error {
		if !in.HasPrevious {
			return errors.New("the step upgrade needs the previous version as a program: give reconverge --upgrade-from PROGRAM, and no --deploy")
		}
		return nil
	},
}

// UpgradeStep returns the number of the step before which the previous version runs, or 0 if there is none.
func (s Spec) UpgradeStep() int {
	return 1 + slices.IndexFunc(s.Steps, func(step Step) bool { return step.Upgrade != nil })
}
