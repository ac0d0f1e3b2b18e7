package scenario

import (
	"errors"
	"strings"

	"github.com/reconverge/reconverge/internal/model/celexpr"
)

// ConditionStatuses lists the values of a condition's status.
var ConditionStatuses = []string{"True", "False", "Unknown"}

func (v *validator) expectations(list []Expectation) {
	for i := range list {
		v.expectation(&list[i])
	}
}

func (v *validator) neverRules(list []Expectation) {
	for i := range list {
		e := &list[i]
		leave := v.enter(e.Source)
		v.require(e.External == nil, &e.External, "a never rule cannot read an external, whose history is not recorded")
		v.require(!e.Absent, &e.Absent, "a never rule cannot say absent, since every cluster starts empty; with object alone it forbids the object")
		v.require(e.Count == nil, &e.Count, "a never rule cannot count; use cel, such as objects.filter(o, o.kind == self.kind).size() > 1")
		v.expectation(e)
		leave()
	}
}

func (v *validator) expectation(e *Expectation) {
	defer v.enter(e.Source)()
	v.require(e.Object != nil || e.External != nil, nil, "an expectation needs an object or an external")
	v.require(e.Object == nil || e.External == nil, nil, "an expectation takes an object or an external, not both")
	kind := ""
	if e.Object != nil {
		kind = e.Object.Kind
		v.refWithKind(e.Object, &e.Object)
	}
	if e.External != nil {
		v.externalPath(&e.External.Name, &e.External.Path)
		v.require(e.Count == nil, &e.Count, "count is for objects; for an external use cel, such as size(self) == 1")
	}
	if c := e.Condition; c != nil {
		v.require(c.Type != "", &e.Condition, "condition needs a type")
		if c.Status != "" {
			oneOf(v, &c.Status, "condition status", ConditionStatuses...)
		}
	}
	if e.Fields != nil && v.jsonValue(e.Fields, &e.Fields, "fields") {
		v.require(len(e.Fields) > 0, &e.Fields, "fields is empty, so it checks nothing")
		v.fields(e)
	}
	if _, written := v.places[&e.CEL]; written || e.CEL != "" {
		v.cel(e, kind)
	}
	if e.Count != nil {
		v.require(*e.Count >= 0, &e.Count, "count must not be negative")
		v.require(!e.Absent, &e.Count, "an expectation takes absent or count, not both")
		v.require(*e.Count > 0 || e.Condition == nil && e.Fields == nil && e.CEL == "", &e.Count,
			"count: 0 leaves no object to check; to say that none passes the checks, use absent: true")
	}
}

// fields refuses slips that would never match, and so look like the controller's fault.
func (v *validator) fields(e *Expectation) {
	for key := range e.Fields {
		v.require(e.Object == nil || !strings.Contains(key, "."), &e.Fields,
			"fields takes nested maps, not paths such as %q; write status: {phase: Ready}", key)
	}
	if e.Object != nil {
		metadata, _ := e.Fields["metadata"].(map[string]any)
		v.textValues(e, metadata, "labels", "annotations")
		if e.Object.Kind == "Secret" || e.Object.Kind == "ConfigMap" {
			v.textValues(e, e.Fields, "data", "stringData")
		}
	}
	status, _ := e.Fields["status"].(map[string]any)
	conditions, _ := status["conditions"].([]any)
	for _, condition := range conditions {
		condition, _ := condition.(map[string]any)
		_, isBoolean := condition["status"].(bool)
		v.require(!isBoolean, &e.Fields, `a condition's status is text; write "True" or "False" in quotes, or use condition`)
	}
}

func (v *validator) textValues(e *Expectation, parent map[string]any, names ...string) {
	for _, name := range names {
		entries, _ := parent[name].(map[string]any)
		for _, value := range entries {
			_, isText := value.(string)
			v.require(isText || value == nil, &e.Fields, "the values of %s are text; put them in quotes", name)
		}
	}
}

func (v *validator) cel(e *Expectation, kind string) {
	if !v.require(strings.TrimSpace(e.CEL) != "", &e.CEL, "cel is empty, so it checks nothing") {
		return
	}
	_, err := celexpr.Compile(e.CEL)
	if syntax, ok := errors.AsType[*celexpr.SyntaxError](err); ok && celexpr.MayHoldSecret(kind, e.CEL) {
		err = errors.New(syntax.Place + " (the cause is not shown, as it may quote a Secret)")
	}
	v.require(err == nil, &e.CEL, "cel does not compile: %w", err)
}

func (v *validator) externalPath(name, path *string) {
	v.externalName(name)
	v.require(strings.HasPrefix(*path, "/") && !strings.HasPrefix(*path, "//"), path, "path must start with one /")
}

func (v *validator) externalName(name *string) {
	v.require(len(v.externals) > 0, name, "unknown external %q; declare it under spec.externals", *name)
	oneOf(v, name, "external", v.externals...)
}
