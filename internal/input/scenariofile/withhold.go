package scenariofile

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/reconverge/reconverge/internal/input/yamltree"
)

// withhold puts in place of each secret value below n the place where the user wrote it.
// A value that is in no input is the harness's own invention, and stays.
func (e *encoder) withhold(n *yaml.Node, at place) {
	if n == nil || e.shortener.references[n] {
		return
	}
	metadata := member(n, "metadata")
	if at = at.in(textOf(n, "kind"), textOf(metadata, "namespace"), textOf(metadata, "name")); at.isCRD() {
		return
	}
	if n.Tag == "!!str" {
		if standIn := e.standIn(n.Value, at); standIn != nil {
			*n = *standIn
		}
		return
	}
	for i, child := range n.Content {
		if n.Kind != yaml.MappingNode {
			e.withhold(child, at.at(strconv.Itoa(i)))
		} else if i%2 == 1 {
			e.withhold(child, at.at(n.Content[i-1].Value))
		}
	}
}

// standIn returns nil for a text that may be written as it is.
func (e *encoder) standIn(text string, at place) *yaml.Node {
	l, found := e.shortener.library, e.shortener.secrets.Find(text)
	field, _, _ := strings.Cut(at.Field, ".")
	isData := strings.HasPrefix(at.Object, "Secret/") && (field == "data" || field == "stringData")
	if text == "" || len(found) == 0 && !isData {
		return nil
	}
	// The user is not asked to export what is no secret, such as true.
	if whole, known := l.trace(at, func(t heldText) bool { return t.text == text }); known {
		if len(found) == 0 && (whole.Variable != "" || whole.Field != at.Field) {
			return nil
		}
		return asSecret(e.place(whole.place))
	}
	// An edit has changed the text around them.
	parts, done := &yaml.Node{Kind: yaml.SequenceNode}, 0
	for _, span := range found {
		secret := text[span[0]:span[1]]
		if holder, known := l.trace(at, func(t heldText) bool { return strings.Contains(t.text, secret) }); known {
			from := strings.Index(holder.text, secret)
			holder.Bytes = []int{from, from + len(secret)}
			parts.Content = append(parts.Content, yamltree.Text(text[done:span[0]]), e.place(holder.place))
			done = span[1]
		}
	}
	if done == 0 {
		return nil
	}
	parts.Content = append(parts.Content, yamltree.Text(text[done:]))
	return asSecret(parts)
}

// trace returns the first of the fitting texts whose place is most like the given one. Two may be equal by chance.
func (l *Library) trace(at place, fits func(heldText) bool) (best heldText, found bool) {
	most := 0
	for _, t := range l.texts {
		likeness := 1
		if t.Field == at.Field {
			likeness += 2
		}
		if t.Object == at.Object {
			likeness++
		}
		if likeness > most && fits(t) {
			best, most = t, likeness
		}
	}
	return best, most > 0
}

func (e *encoder) place(p place) *yaml.Node {
	set := p.Set
	p.Path, p.File, p.Values, p.Set = e.relative(p.Path), e.relative(p.File), e.allRelative(p.Values), nil
	return inline(e.withSet(e.fields(reflect.ValueOf(p)), set))
}

// withSet adds a chart's assignments to a map. One with a secret value is referred to, or else has only its key.
func (e *encoder) withSet(n *yaml.Node, set []string) *yaml.Node {
	l, items := e.shortener.library, inline(&yaml.Node{Kind: yaml.SequenceNode})
	for _, several := range set {
		written, inFile := l.trace(place{}, func(t heldText) bool { return t.File != "" && t.text == several })
		open := WithoutSecrets([]string{several}, e.shortener.secrets)
		if inFile && !slices.Equal(open, single(several)) {
			items.Content = append(items.Content, asSecret(e.place(written.place)))
			continue
		}
		for _, assignment := range open {
			if items.Content = append(items.Content, yamltree.Text(assignment)); assignment == keyOf(assignment) {
				l.withheld = append(l.withheld, assignment)
			}
		}
	}
	if len(items.Content) > 0 {
		n.Content = append(n.Content, yamltree.Text("set"), items)
	}
	return n
}

func asSecret(content *yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{yamltree.Text(secretKey), content}}
}

func member(n *yaml.Node, key string) *yaml.Node {
	for i := 0; n != nil && n.Kind == yaml.MappingNode && i+1 < len(n.Content); i += 2 {
		if n.Content[i].Value == key {
			return n.Content[i+1]
		}
	}
	return nil
}

func textOf(n *yaml.Node, key string) string {
	if n = member(n, key); n != nil {
		return n.Value
	}
	return ""
}
