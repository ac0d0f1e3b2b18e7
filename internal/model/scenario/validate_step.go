package scenario

import (
	"cmp"
	"fmt"
	"strings"
)

// run checks the steps of one run, from a fresh controller to its end.
func (v *validator) run(steps []Step, prefix string) {
	v.faults, v.steps, v.upgrades, v.hasFinalizer = nil, 0, 0, false
	v.stepList(steps, prefix, 0)
	if v.err != nil {
		return
	}
	v.lifecycle(steps)
	limit := cmp.Or(v.spec.MaxOrders, 120)
	v.require(countOrders(steps, limit)*v.steps <= maxPlannedSteps, &v.spec.MaxOrders,
		"the orders hold more than the limit of %d steps together; lower maxOrders", maxPlannedSteps)
}

// countOrders returns the number of orders, or limit if there are more.
func countOrders(steps []Step, limit int) int {
	count := 1
	for _, step := range steps {
		for i := range step.AnyOrder {
			count = min(count*(i+1), limit)
		}
		count = min(count*countOrders(step.AnyOrder, limit)*countOrders(step.Sequence, limit), limit)
	}
	return count
}

func (v *validator) stepList(steps []Step, prefix string, depth int) {
	outer := v.step
	for i := 0; i < len(steps) && v.err == nil; i++ {
		s := &steps[i]
		v.step = fmt.Sprint(prefix, i+1)
		leave := v.enter(s.Source)
		v.steps++
		v.require(v.steps <= maxSteps, nil, "there are more steps than the limit of %d", maxSteps)
		v.require(depth <= maxStepDepth, nil, "steps are nested deeper than the limit of %d", maxStepDepth)
		v.action(s)
		v.stepList(s.AnyOrder, v.step+".", depth+1)
		v.stepList(s.Sequence, v.step+".", depth+1)
		leave()
	}
	v.step = outer
}

func (v *validator) action(s *Step) {
	var names []string
	for _, a := range actions {
		if a.is(*s) {
			names = append(names, a.name)
		}
	}
	v.require(len(names) > 0, nil, "the step has no action, such as apply, patch, delete or restart")
	v.require(len(names) < 2, nil, "a step has one action, but this has %s; start each with its own -", strings.Join(names, " and "))
	s.action().check(v, s)
}

func (v *validator) inOneOrder(steps []Step) {
	for i := 0; i < len(steps) && v.err == nil; i++ {
		leave := v.enter(steps[i].Source)
		v.require(steps[i].AnyOrder == nil, nil, "a baseline is one run, so it takes no anyOrder")
		v.inOneOrder(steps[i].Sequence)
		leave()
	}
}
