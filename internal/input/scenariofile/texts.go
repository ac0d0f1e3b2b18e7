package scenariofile

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// secretKey is the only key of the map that stands for a secret value. It has a place, or a list of texts and places.
const secretKey = "reconverge.dev/secret"

// place says where a text of the user's is. It has a Path, a File or a Variable.
type place struct {
	// Path, Values and Set give objects, as those of a [reference] do.
	Path   string   `json:"path"`
	Values []string `json:"values"`
	Set    []string `json:"set"`
	// File is any other YAML file, such as a scenario.
	File string `json:"file"`
	// Variable stands for a pipe, which cannot be read again.
	Variable string `json:"variable"`
	// Object is as Kind/namespace/name. Field starts there, or else at the document.
	Object string `json:"object"`
	Field  string `json:"field"`
	// Skip counts the earlier texts with the same object and field.
	Skip int `json:"skip"`
	// Bytes are the offsets at which a part begins and ends. Default: the whole.
	Bytes []int `json:"bytes"`
}

func (p place) at(name string) place {
	p.Field = strings.TrimPrefix(p.Field+"."+name, ".")
	return p
}

// in starts afresh if the names are those of an object, so that its fields stay where they are when it moves.
func (p place) in(kind, namespace, name string) place {
	if kind != "" && name != "" && p.Object == "" && kind != scenario.Kind {
		p.Object, p.Field = path.Join(kind, namespace, name), ""
	}
	return p
}

func (p place) isCRD() bool { return strings.HasPrefix(p.Object, "CustomResourceDefinition/") }

// heldText is a text of the input.
type heldText struct {
	place
	text string
}

func textsOfObjects(objects scenario.Objects, from place) (texts []heldText) {
	var visit func(value any, p place)
	visit = func(value any, p place) {
		switch value := value.(type) {
		case string:
			texts = append(texts, heldText{p, value})
		case []any:
			for i, item := range value {
				visit(item, p.at(strconv.Itoa(i)))
			}
		case map[string]any:
			for _, name := range slices.Sorted(maps.Keys(value)) {
				visit(value[name], p.at(name))
			}
		}
	}
	for _, obj := range objects {
		if !obj.IsCRD() {
			visit(obj.Object, from.in(obj.GetKind(), obj.GetNamespace(), obj.GetName()))
		}
	}
	return numbered(texts)
}

func textsOfFile(file string, documents []*yamltree.Node) (texts []heldText) {
	var visit func(n *yamltree.Node, p place)
	visit = func(n *yamltree.Node, p place) {
		p = p.in(n.Str("kind"), n.Str("metadata", "namespace"), n.Str("metadata", "name"))
		if p.isCRD() || n.Get(secretKey) != nil {
			return
		}
		if n.Str() != "" {
			texts = append(texts, heldText{p, n.Text})
		}
		for i, item := range n.Items {
			visit(item, p.at(strconv.Itoa(i)))
		}
		for _, field := range n.Fields {
			visit(field.Value, p.at(field.Name))
		}
	}
	for _, document := range documents {
		visit(document, place{File: file})
	}
	return numbered(texts)
}

func numbered(texts []heldText) []heldText {
	seen := map[[2]string]int{}
	for i, t := range texts {
		key := [2]string{t.Object, t.Field}
		texts[i].Skip = seen[key]
		seen[key]++
	}
	return texts
}

// NoteFile lets replay files refer to the secret values in a YAML file that others have read.
func (l *Library) NoteFile(file string) {
	if !l.noted[file] && !isPipe(file) {
		documents, _ := yamltree.ReadFile(file) // A template, say, has no texts to refer to.
		l.note(file, textsOfFile(file, documents))
	}
}

func (l *Library) note(file string, texts []heldText) {
	if l.noted == nil {
		l.noted = map[string]bool{}
	}
	if isPipe(file) {
		texts = l.asVariables(texts)
	}
	l.noted[file], l.texts = true, append(l.texts, texts...)
}

var notInVariable = regexp.MustCompile(`[^A-Z0-9]+`)

// asVariables gives each text a variable of its own.
func (l *Library) asVariables(texts []heldText) []heldText {
	if l.variables == nil {
		l.variables = map[string]int{}
	}
	for i, t := range texts {
		name := notInVariable.ReplaceAllString(strings.ToUpper("reconverge "+t.Object+" "+t.Field), "_")
		if l.variables[name]++; l.variables[name] > 1 {
			name = fmt.Sprintf("%s__%d", name, l.variables[name])
		}
		texts[i].place = place{Variable: name, Object: t.Object, Field: t.Field}
	}
	return texts
}
