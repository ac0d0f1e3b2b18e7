package project

import (
	"strings"

	"github.com/reconverge/reconverge/internal/input/yamltree"
)

// literal keeps Helm from reading a value as several, or as a list.
var literal = strings.NewReplacer(`\`, `\\`, `,`, `\,`, `{`, `\{`)

// readSet takes a map of Helm's keys to values, or KEY=VALUE as on Helm's command line, or a list of those.
func (c *Config) readSet(n *yamltree.Node, name string) error {
	switch n.Kind {
	case yamltree.List:
		return each(c.readSet)(n, name)
	case yamltree.Scalar:
		if key, _, found := strings.Cut(n.Str(), "="); !found || key == "" {
			return n.Errorf("%s must be KEY=VALUE, or a map of keys to values", name)
		}
		c.Set = append(c.Set, n.Text)
	}
	for _, field := range n.Fields {
		value := literal.Replace(field.Value.Text)
		switch written := field.Value; {
		case written.Kind != yamltree.Scalar:
			return written.Errorf("a value in set must be text, but it is %s; write its key as in image.tag, or put it in a file under values", written.Shape())
		case written.Value == nil:
			value = "null"
		case written.Value == true:
			value = "true"
		case written.Value == false:
			value = "false"
		}
		c.Set = append(c.Set, field.Key.Text+"="+value)
	}
	return nil
}
