package project

import (
	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

func (c *Config) readEdit(n *yamltree.Node, name string) error {
	edit := scenario.Edit{Source: scenario.Source{File: n.File, Line: n.Line}}
	err := fields(map[string]reader{
		"kind": kindName(&edit.Kind), "field": text(&edit.Field),
		"values": each(func(value *yamltree.Node, name string) error {
			if edit.Values = append(edit.Values, value.Plain()); value.IsNull() {
				return value.Errorf("%s is empty; a field that is optional is removed anyway", name)
			}
			return nil
		}),
		"skip": truth(&edit.Skip),
	})(n, name)
	if err != nil {
		return err
	}
	c.Edits = append(c.Edits, edit)
	return edit.Validate()
}
