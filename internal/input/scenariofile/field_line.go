package scenariofile

import (
	"errors"
	"strings"

	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// AtField moves an error about a field of the wrong type from the line of its object to its own, if the object stands in a file.
func AtField(err error) error {
	mistake, _ := errors.AsType[*scenario.Error](err)
	wrong, _ := errors.AsType[*install.WrongType](err)
	if mistake == nil || wrong == nil || isPipe(mistake.Source.File) {
		return err
	}
	documents, _ := yamltree.ReadFile(mistake.Source.File)
	for _, document := range documents {
		if field := holding(document, strings.Split(wrong.Field, "."), wrong.Got); field != nil && document.Line == mistake.Source.Line {
			return sourceOf(field).Errorf("%w", mistake.Err)
		}
	}
	return err
}

// holding returns the first node at a path, through any lists, that holds a value of the type for which JSON has a word.
func holding(n *yamltree.Node, path []string, word string) *yamltree.Node {
	if n == nil || len(path) == 0 && strings.HasPrefix(word, jsonType(n)) {
		return n
	}
	below := n.Items
	if len(path) > 0 && n.Kind == yamltree.Map {
		below, path = []*yamltree.Node{n.Get(path[0])}, path[1:]
	}
	for _, next := range below {
		if found := holding(next, path, word); found != nil {
			return found
		}
	}
	return nil
}

func jsonType(n *yamltree.Node) string {
	switch n.Plain().(type) {
	case map[string]any:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case bool:
		return "bool"
	}
	return "number"
}
