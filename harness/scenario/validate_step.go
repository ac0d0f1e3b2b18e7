package scenario

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// actions returns the names of the step's actions, of which there should be one.
func (s Step) actions() []string {
	var set []string
	v := reflect.ValueOf(s)
	for i, name := range fieldNames(v.Type()) {
		if name != "name" && name != "-" && !v.Field(i).IsZero() {
			set = append(set, name)
		}
	}
	return set
}

// run checks the steps of one run, from a fresh subject to its end.
func (v *validator) run(steps []Step, prefix string) {
	v.faults, v.steps = nil, 0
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
	actions := s.actions()
	v.require(len(actions) > 0, nil, "the step has no action, such as apply, patch, delete or restart")
	v.require(len(actions) < 2, nil, "a step has one action, but this has %s; start each with its own -", strings.Join(actions, " and "))
	switch {
	case s.Apply != nil:
		v.require(len(s.Apply) > 0, nil, "apply needs a path or an object")
		v.objectList(s.Apply, "apply")
	case s.Patch != nil:
		v.patch(s.Patch)
	case s.Delete != nil:
		v.deletion(s.Delete)
	case s.Ready != nil:
		v.ref(s.Ready)
	case s.Call != nil:
		v.externalPath(&s.Call.External, &s.Call.Path)
		if s.Call.Method != "" {
			oneOf(v, &s.Call.Method, "method", "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
		}
		v.jsonValue(s.Call.Body, &s.Call.Body, "body")
	case s.Exec != nil:
		v.command(s.Exec)
	case s.Wait != nil:
		v.require(s.Wait.Duration >= 0, nil, "wait must not be negative")
	case s.Expect != nil:
		v.require(len(s.Expect) > 0, nil, "expect is empty, so it checks nothing")
		v.expectations(s.Expect)
	case s.Failover != nil:
		v.require(v.spec.Subject.Replicas > 1, nil, "failover needs another replica to take over; set subject.replicas to 2 or more")
	case s.Fault != nil:
		err := s.Fault.Validate()
		v.require(err == nil, &s.Fault, "%w", err)
		if s.Fault.Match.External != "" {
			v.externalName(&s.Fault.Match.External)
		}
		if s.Fault.Name != "" {
			v.faults = append(v.faults, s.Fault.Name)
		}
	case s.Experiment != nil:
		v.experiment(s.Experiment)
	case s.Heal != nil && s.Heal.Name != "":
		v.require(len(v.faults) > 0, &s.Heal.Name, "no earlier fault is named %q", s.Heal.Name)
		oneOf(v, &s.Heal.Name, "fault", v.faults...)
	case s.AnyOrder != nil:
		v.require(len(s.AnyOrder) > 0, nil, "anyOrder has no steps")
		v.require(len(s.AnyOrder) <= maxAnyOrderItems, nil, "anyOrder has more items than the limit of %d", maxAnyOrderItems)
	case s.Sequence != nil:
		v.require(len(s.Sequence) > 0, nil, "sequence has no steps")
	}
}

func (v *validator) patch(p *Patch) {
	v.refWithKind(&p.Object, &p.Object)
	v.require(p.Object.Name != "" && !strings.Contains(p.Object.Namespace+p.Object.Name, "*") && len(p.Object.Labels) == 0,
		&p.Object, "patch changes one object, so it needs a name, and takes no * or labels")
	v.require(!strings.Contains(p.Subresource, "/"), &p.Subresource, "subresource is a name such as status, without /")
	v.require(len(p.Merge) > 0 != (len(p.JSON) > 0), nil, "patch needs exactly one of merge and json, and not empty")
	v.jsonValue(p.Merge, &p.Merge, "merge")
	v.jsonValue(p.JSON, &p.JSON, "json")
	for i, operation := range p.JSON {
		op, _ := operation["op"].(string)
		v.require(slices.Contains([]string{"add", "remove", "replace", "move", "copy", "test"}, op), &p.JSON[i],
			"op must be add, remove, replace, move, copy or test")
		pointers := []string{"path"}
		if op == "move" || op == "copy" {
			pointers = append(pointers, "from")
		} else if op != "remove" {
			_, hasValue := operation["value"]
			v.require(hasValue, &p.JSON[i], "op %s needs a value", op)
		}
		for _, name := range pointers {
			pointer, ok := operation[name].(string)
			v.require(ok && (pointer == "" || pointer[0] == '/'), &p.JSON[i], "op %s needs a %s such as /spec/size", op, name)
		}
	}
}

func (v *validator) deletion(d *Delete) {
	v.require(d.Object != nil != (len(d.Manifests) > 0), nil, "delete needs exactly one of object and manifests")
	if d.Object != nil {
		v.refWithKind(d.Object, &d.Object)
	}
	v.objectList(d.Manifests, "manifests")
	if d.Propagation != "" {
		oneOf(v, &d.Propagation, "propagation", "Background", "Foreground", "Orphan")
	}
}

func (v *validator) inOneOrder(steps []Step) {
	for i := 0; i < len(steps) && v.err == nil; i++ {
		leave := v.enter(steps[i].Source)
		v.require(steps[i].AnyOrder == nil, nil, "a baseline is one run, so it takes no anyOrder")
		v.inOneOrder(steps[i].Sequence)
		leave()
	}
}

func (v *validator) command(e *Exec) {
	defer v.enter(e.Source)()
	v.require(len(e.Command) > 0 && e.Command[0] != "", &e.Command, "exec needs a command")
	v.require(!e.Assert || !e.IgnoreFailure, &e.Assert, "with ignoreFailure, an assert checks nothing")
	for name := range e.Env {
		v.require(name != "" && !strings.Contains(name, "="), &e.Env, "env takes NAME: value, with no = in the name")
	}
}
