package project

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/spelling"
)

// A reader checks a value, which messages call name, and stores it.
type reader func(n *yamltree.Node, name string) error

func wrongShape(n *yamltree.Node, name, want string) error {
	return n.Errorf("%s must be %s, but it is %s", name, want, n.Shape())
}

// fields reads a map with known keys. An empty value counts as none.
func fields(known map[string]reader) reader {
	names := slices.Sorted(maps.Keys(known))
	return func(n *yamltree.Node, name string) error {
		if n.Kind != yamltree.Map {
			return wrongShape(n, name, "a map (with "+strings.Join(names, ", ")+")")
		}
		for _, field := range n.Fields {
			read := known[field.Name]
			if read == nil {
				return field.Key.Errorf("unknown field %q in %s; %s", field.Name, name, spelling.Hint(field.Name, names...))
			}
			if field.Value.IsNull() {
				continue
			}
			if err := read(field.Value, field.Name); err != nil {
				return err
			}
		}
		return nil
	}
}

func each(read reader) reader {
	return func(n *yamltree.Node, name string) error {
		if n.Kind != yamltree.List {
			return wrongShape(n, name, "a list")
		}
		for _, item := range n.Items {
			if err := read(item, "an item of "+name); err != nil {
				return err
			}
		}
		return nil
	}
}

// text takes 8080 and false as they were written.
func text(target *string) reader {
	return func(n *yamltree.Node, name string) error {
		if n.Kind == yamltree.Map {
			return n.Errorf("%s must be text, but it is a map; put a placeholder such as {port} in quotes", name)
		}
		if n.Value == nil {
			return wrongShape(n, name, "text")
		}
		*target = n.Text
		return nil
	}
}

func texts(target *map[string]string) reader {
	return func(n *yamltree.Node, name string) error {
		if n.Kind != yamltree.Map {
			return wrongShape(n, name, "a map")
		}
		*target = map[string]string{}
		for _, field := range n.Fields {
			var value string
			if err := text(&value)(field.Value, field.Name); err != nil {
				return err
			}
			(*target)[field.Name] = value
		}
		return nil
	}
}

func oneOf(target *string, choices ...string) reader {
	return func(n *yamltree.Node, name string) error {
		if *target = n.Str(); !slices.Contains(choices, *target) {
			hint := ""
			if spelling.Closest(*target, choices...) != "" {
				hint = "; " + spelling.Hint(*target, choices...)
			}
			return n.Errorf("%s must be %s, not %q%s", name, strings.Join(choices, " or "), *target, hint)
		}
		return nil
	}
}

func duration(target *time.Duration) reader {
	return func(n *yamltree.Node, name string) (err error) {
		if *target, err = time.ParseDuration(n.Text); err != nil || *target <= 0 {
			return n.Errorf("%s must be a positive duration with a unit, such as 30s", name)
		}
		return nil
	}
}

func count(target *int) reader {
	return func(n *yamltree.Node, name string) error {
		number, _ := n.Value.(int64)
		if number < 1 {
			return n.Errorf("%s must be a whole number, 1 or more", name)
		}
		*target = int(number)
		return nil
	}
}

func truth(target *bool) reader {
	return func(n *yamltree.Node, name string) error {
		var isBool bool
		if *target, isBool = n.Value.(bool); !isBool {
			return wrongShape(n, name, "true or false")
		}
		return nil
	}
}
