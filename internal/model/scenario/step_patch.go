package scenario

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Patch changes part of one object. Exactly one of Merge and JSON is set.
type Patch struct {
	// Object names the object.
	Object Ref `json:"object"`
	// Subresource is the subresource to patch, such as status. Default: the object itself.
	Subresource string `json:"subresource,omitempty"`
	// Merge is a JSON merge patch; null removes a field.
	Merge map[string]any `json:"merge,omitempty"`
	// JSON is a list of JSON patch operations.
	JSON []map[string]any `json:"json,omitempty"`
}

var patchAction = action{
	name: "patch",
	is:   func(s Step) bool { return s.Patch != nil },
	describe: func(s Step) string {
		if s.Patch.Subresource != "" {
			return fmt.Sprintf("patch %s of %s", s.Patch.Subresource, s.Patch.Object)
		}
		return "patch " + s.Patch.Object.String()
	},
	check:   func(v *validator, s *Step) { v.patch(s.Patch) },
	touches: func(s Step) Effect { return Effect{Refs: []Ref{s.Patch.Object}} },
	take: func(ctx context.Context, r Runner, s Step) error {
		keys, err := r.Cluster.Await(ctx, s.Patch.Object, s.Source)
		for i := 0; err == nil && i < len(keys); i++ {
			err = r.Cluster.Patch(ctx, keys[i], *s.Patch, s.Source)
		}
		return err
	},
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
