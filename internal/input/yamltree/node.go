// Package yamltree reads YAML and JSON into trees that know their lines, with
// the meaning that kubectl gives to scalars. Its errors never quote a value.
package yamltree

import "fmt"

// Kind is the shape of a node.
type Kind int

// The shapes of a node.
const (
	Scalar Kind = iota
	List
	Map
)

// Node is a value with its aliases and merge keys resolved.
type Node struct {
	Kind Kind
	File string
	Line int
	// Value is a scalar's nil, bool, int64, float64 or string.
	Value any
	// Text is a scalar as it was written, without quotes.
	Text string
	// Tagged says that YAML took a leading ! for a tag, and left it out of Text.
	Tagged bool
	Items  []*Node
	Fields []Field
}

// Field is an entry of a map.
type Field struct {
	Name  string
	Key   *Node
	Value *Node
}

// Get returns the value at a path of keys, or nil. n may be nil.
func (n *Node) Get(path ...string) *Node {
	if n == nil || len(path) == 0 {
		return n
	}
	for _, field := range n.Fields {
		if field.Name == path[0] {
			return field.Value.Get(path[1:]...)
		}
	}
	return nil
}

// Str returns the text of the scalar at a path of keys, or "".
func (n *Node) Str(path ...string) string {
	if n = n.Get(path...); n.IsNull() {
		return ""
	}
	return n.Text
}

// IsNull reports whether the node is null or missing.
func (n *Node) IsNull() bool { return n == nil || n.Kind == Scalar && n.Value == nil }

// Plain returns the node as the JSON that kubectl would send, in which the key y has become "true".
func (n *Node) Plain() any { return n.plain(func(f Field) string { return f.Name }) }

// PlainWithWrittenKeys is like Plain, but keeps keys as they were written.
func (n *Node) PlainWithWrittenKeys() any { return n.plain(func(f Field) string { return f.Key.Text }) }

func (n *Node) plain(key func(Field) string) any {
	switch n.Kind {
	case List:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = item.plain(key)
		}
		return items
	case Map:
		fields := make(map[string]any, len(n.Fields))
		for _, field := range n.Fields {
			fields[key(field)] = field.Value.plain(key)
		}
		return fields
	}
	return n.Value
}

// Shape says what the node is, for a message, without its value.
func (n *Node) Shape() string {
	switch n.Value.(type) {
	case bool:
		return "a boolean"
	case int64, float64:
		return "a number"
	case string:
		return "text"
	}
	return [...]string{Scalar: "empty", List: "a list", Map: "a map"}[n.Kind]
}

// Errorf returns an [*Error] at the node.
func (n *Node) Errorf(format string, args ...any) error {
	return &Error{File: n.File, Line: n.Line, Err: fmt.Errorf(format, args...)}
}

// Error is a mistake in a file. Line is 0 if it concerns the file as a whole.
type Error struct {
	File string
	Line int
	Err  error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }
