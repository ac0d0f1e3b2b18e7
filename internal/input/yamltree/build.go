package yamltree

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

var tooDeep = fmt.Sprintf("values are nested deeper than the limit of %d", MaxDepth)

// builder turns the parser's nodes of one file into Nodes.
type builder struct {
	file string
	// open holds the anchors that are being expanded.
	open                  map[*yaml.Node]bool
	aliased, aliasedBytes int
	bangs                 map[position]bool
	// warn is nil if a duplicate key is an error.
	warn func(error)
}

func (b *builder) build(in *yaml.Node, depth int) (*Node, error) {
	n := &Node{File: b.file, Line: in.Line}
	if depth > MaxDepth {
		return nil, n.Errorf("%s", tooDeep)
	}
	if len(b.open) > 0 {
		b.aliased++
		b.aliasedBytes += len(in.Value)
		if b.aliased > MaxAliased || b.aliasedBytes > MaxBytes {
			return nil, n.Errorf("aliases expand past the limit of %d values or %d MiB", MaxAliased, MaxBytes>>20)
		}
	}
	switch in.Kind {
	case yaml.AliasNode:
		if b.open[in.Alias] {
			return nil, n.Errorf("an alias refers to a value that holds it")
		}
		b.open[in.Alias] = true
		defer delete(b.open, in.Alias)
		target, err := b.build(in.Alias, depth)
		if err == nil {
			target.Line = in.Line
		}
		return target, err
	case yaml.MappingNode:
		n.Kind = Map
		return n, b.fill(n, in.Content, depth+1)
	case yaml.SequenceNode:
		n.Kind = List
		for _, content := range in.Content {
			item, err := b.build(content, depth+1)
			if err != nil {
				return nil, err
			}
			n.Items = append(n.Items, item)
		}
		return n, nil
	}
	n.Tagged = b.bangs[position{in.Line, in.Column}] || in.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(in.Tag, "!!")
	return n, n.resolve(in)
}

// fill adds a map's own entries, and then those that it merges in and does not override.
func (b *builder) fill(n *Node, pairs []*yaml.Node, depth int) error {
	var merged []*Node
	lines := make(map[string]int, len(pairs)/2)
	for i := 0; i < len(pairs); i += 2 {
		key, err := b.build(pairs[i], depth)
		if err != nil {
			return err
		}
		value, err := b.build(pairs[i+1], depth)
		if err != nil {
			return err
		}
		if pairs[i].ShortTag() == "!!merge" {
			if value.Kind == List {
				merged = append(merged, value.Items...)
			} else {
				merged = append(merged, value)
			}
			continue
		}
		if key.Value == nil {
			return key.Errorf("a key must be text, and this one is %s; put text that starts with { or [ in quotes", key.Shape())
		}
		name := fmt.Sprint(key.Value)
		if first, taken := lines[name]; taken {
			duplicate := key.Errorf("duplicate key %q, first on line %d", name, first)
			if b.warn == nil {
				return key.Errorf("%w; is a - or a --- missing?", errors.Unwrap(duplicate))
			}
			b.warn(duplicate)
			n.Fields = slices.DeleteFunc(n.Fields, func(f Field) bool { return f.Name == name })
		}
		lines[name] = key.Line
		n.Fields = append(n.Fields, Field{Name: name, Key: key, Value: value})
	}
	for _, source := range merged {
		if source.Kind != Map {
			return source.Errorf("<< merges maps, and this is %s", source.Shape())
		}
		for _, field := range source.Fields {
			if _, taken := lines[field.Name]; !taken {
				lines[field.Name] = field.Key.Line
				n.Fields = append(n.Fields, field)
			}
		}
	}
	return nil
}
