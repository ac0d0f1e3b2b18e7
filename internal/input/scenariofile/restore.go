package scenariofile

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// restore puts back the secret values that a replay file refers to, below n.
func (d *decoder) restore(n *yamltree.Node) error {
	children := slices.Clone(n.Items)
	for _, field := range n.Fields {
		children = append(children, field.Value)
	}
	for _, child := range children {
		if err := d.restore(child); err != nil {
			return err
		}
	}
	content := n.Get(secretKey)
	if content == nil || content.Kind == yamltree.Scalar || len(n.Fields) > 1 {
		return nil
	}
	parts := content.Items
	if content.Kind == yamltree.Map {
		parts = []*yamltree.Node{content}
	}
	var whole strings.Builder
	for _, part := range parts {
		text, err := d.textOf(part)
		if err != nil {
			return err
		}
		if whole.WriteString(text); whole.Len() > maxRestored {
			return n.Errorf("the value is larger than any object can be")
		}
	}
	*n = yamltree.Node{File: n.File, Line: n.Line, Value: whole.String(), Text: whole.String()}
	return nil
}

const maxRestored = 4 << 20

func (d *decoder) textOf(n *yamltree.Node) (string, error) {
	if n.Kind == yamltree.Scalar {
		return n.Str(), nil
	}
	var p place
	if err := d.fields(n, reflect.ValueOf(&p).Elem(), "the place of a secret value"); err != nil {
		return "", err
	}
	texts, err := d.textsAt(n, p)
	if err != nil {
		return "", err
	}
	name := strings.TrimSpace(p.Object + " " + p.Field)
	at := slices.IndexFunc(texts, func(t heldText) bool {
		return t.Object == p.Object && t.Field == p.Field && t.Skip == p.Skip
	})
	switch {
	case at < 0 && p.Variable != "":
		return "", n.Errorf("%s is secret, and came from a pipe; export it as %s", name, p.Variable)
	case at < 0:
		return "", n.Errorf("%s has no %s, from which this file takes a secret value", p.Path+p.File, name)
	case len(p.Bytes) == 0:
		return texts[at].text, nil
	case len(p.Bytes) != 2 || p.Bytes[0] < 0 || p.Bytes[0] > p.Bytes[1] || p.Bytes[1] > len(texts[at].text):
		return "", n.Errorf("%s has no bytes %v; it may have changed since this file was written", name, p.Bytes)
	}
	return texts[at].text[p.Bytes[0]:p.Bytes[1]], nil
}

// textsAt returns all those of a place's path, file or variable.
func (d *decoder) textsAt(n *yamltree.Node, p place) (texts []heldText, err error) {
	if p.Variable != "" {
		// Otherwise a file from someone else could put any of the user's keys in an object.
		if !strings.HasPrefix(p.Variable, "RECONVERGE_") {
			return nil, n.Errorf("the name of a variable must begin with RECONVERGE_")
		}
		if text, found := os.LookupEnv(p.Variable); found {
			p.Bytes = nil
			texts = []heldText{{p, text}}
		}
		d.library.texts = append(d.library.texts, texts...)
		return texts, nil
	}
	key := fmt.Sprintf("%q %q %q %q", p.Path, p.File, p.Values, p.Set)
	if texts, known := d.followed[key]; known {
		return texts, nil
	}
	if p.File != "" {
		file := d.locate(n, p.File)
		var documents []*yamltree.Node
		if documents, err = yamltree.ReadFile(file); err == nil {
			texts = textsOfFile(file, documents)
			d.library.NoteFile(file)
		} else {
			err = asError(err)
		}
	} else {
		var objects scenario.Objects
		objects, err = d.follow(n, reference{Path: p.Path, Values: p.Values, Set: p.Set})
		texts = textsOfObjects(objects, place{})
	}
	if e, ok := errors.AsType[*scenario.Error](err); ok && e.Source.Line == 0 {
		return nil, n.Errorf("%s, which has a secret value of this file: %w%s",
			e.Source.File, e.Err, d.adviceOnMoving(e))
	}
	if d.followed == nil {
		d.followed = map[string][]heldText{}
	}
	d.followed[key] = texts
	return texts, err
}
