package run

import (
	"fmt"

	"github.com/reconverge/reconverge/internal/cluster/standin"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

func (w *writer) addStandIns() {
	isGiven := func(key object.Key) bool {
		manifest, isInput := w.applied[key]
		return isInput && manifest.Object["status"] != nil
	}
	if active := w.spec.ActiveStandIns(); len(active) > 0 {
		w.standIns = standin.New(active, w.cluster.Writer, w.recorder, isGiven)
	}
}

func (w *world) observeStandIns() {
	if w.standIns != nil {
		w.seen.StoodIn = w.standIns.Answered()
	}
}

func (d *disturber) ArmStandIn(fault scenario.StandInFault) {
	if d.standIns != nil {
		d.standIns.Arm(fault)
	}
}

// healStandIns returns an error if a fault that must strike has found no object.
func (d *disturber) healStandIns() (err error) {
	if d.standIns == nil {
		return nil
	}
	d.standIns.Heal(func(fault scenario.StandInFault, struck []object.Key) {
		for _, key := range struck[:min(len(struck), maxPodsTold)] {
			d.seen.Fired = append(d.seen.Fired, fmt.Sprintf("%s was %s until step %d", key, fault.Type, d.step))
		}
		if len(struck) == 0 && !fault.Optional {
			err = stepError{fmt.Errorf("a planned fault never fired: %s. There was no such object", fault)}
		}
	})
	return err
}
