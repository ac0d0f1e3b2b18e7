package yamltree

import (
	"bytes"
	"fmt"
)

// ErrTooManyObjects is the refusal of more than [MaxObjects].
var ErrTooManyObjects = fmt.Errorf("there are more objects than the limit of %d", MaxObjects)

var errTooManyValues = fmt.Errorf("there are more values than the limit of %d", MaxValues)

// census counts the values and objects of a file without building anything. The parser cannot stop
// inside a document, and takes some fifty times the document's size in memory.
type census struct {
	data []byte
	at   int
	// lineStart is where the present line begins, and parent the column of the latest key or dash outside brackets.
	lineStart, parent int
	brackets          int

	values int
	// objects has the runs of metadata keys that are still open, the outermost first.
	objects []run
}

// run is a number of keys at one depth, with none further out between them.
type run struct{ depth, length int }

// checkCounts refuses a file that is past the limits of values or objects. What is not valid YAML is left to the parser.
func checkCounts(file string, data []byte) error {
	c := census{data: bytes.TrimPrefix(data, []byte("\ufeff")), parent: -1}
	for c.at < len(c.data) {
		start := c.at
		c.token()
		var err error
		switch {
		case len(c.objects) > 0 && c.objects[len(c.objects)-1].length > MaxObjects:
			err = ErrTooManyObjects
		case c.values > MaxValues:
			err = errTooManyValues
		default:
			continue
		}
		return &Error{File: file, Line: 1 + bytes.Count(c.data[:start], []byte("\n")), Err: err}
	}
	return nil
}

func (c *census) token() {
	start, first := c.at, c.data[c.at]
	c.at++
	switch {
	case first == '\n' || first == '\r':
		c.lineStart = c.at
	case first == ' ' || first == '\t':
	case first == '#':
		c.skipUntil(func(b byte) bool { return b == '\n' || b == '\r' })
	case start == c.lineStart && c.isMarker(start):
		c.at, c.parent, c.brackets = start+len("---"), -1, 0
		c.values++
	case first == '[' || first == '{':
		c.brackets++
		c.values++
	case first == ']' || first == '}':
		c.brackets = max(0, c.brackets-1)
	case first == ',':
		c.values++
	case first == '&' || first == '!' || first == '*':
		c.skipUntil(func(b byte) bool { return isBlank(b) || c.isBracket(b) })
	case c.brackets == 0 && (first == '-' || first == '?' || first == ':') && c.isBlankAt(c.at):
		c.parent = start - c.lineStart
		c.values++
	case c.brackets == 0 && (first == '|' || first == '>'):
		c.skipText()
	case first == '"' || first == '\'':
		c.skipQuoted(first)
		c.takeKey(start, bytes.Trim(c.data[start:c.at], `"'`))
	default:
		c.skipUntil(func(b byte) bool {
			return b == '\n' || b == '\r' || c.isBracket(b) || b == ':' && c.isBlankAt(c.at+1) || b == '#' && isBlank(c.data[c.at-1])
		})
		if !c.takeKey(start, c.data[start:c.at]) && c.brackets == 0 {
			c.skipText()
		}
	}
}

// takeKey reports whether the scalar that has just ended is a key.
func (c *census) takeKey(start int, name []byte) bool {
	c.skipUntil(func(b byte) bool { return b != ' ' })
	if c.at == len(c.data) || c.data[c.at] != ':' {
		return false
	}
	c.at++
	depth := len(c.data) + c.brackets // Deeper than any column.
	if c.brackets == 0 {
		depth = start - c.lineStart
		c.parent = depth
		c.values++
	}
	if string(name) == "metadata" {
		c.countObject(depth)
	}
	return true
}

// countObject counts the objects of a file, a List or a scenario together, and apart from the templates inside each.
func (c *census) countObject(depth int) {
	last := len(c.objects) - 1
	for last >= 0 && c.objects[last].depth > depth {
		last--
	}
	if c.objects = c.objects[:last+1]; last >= 0 && c.objects[last].depth == depth {
		c.objects[last].length++
	} else {
		c.objects = append(c.objects, run{depth, 1})
	}
}

// skipText passes over the rest of the line, and the lines that are indented below its key or dash.
func (c *census) skipText() {
	for {
		c.skipUntil(func(b byte) bool { return b == '\n' || b == '\r' })
		if c.at == len(c.data) {
			return
		}
		c.at++
		c.lineStart = c.at
		c.skipUntil(func(b byte) bool { return b != ' ' })
		if !c.isBlankAt(c.at) && c.at-c.lineStart <= c.parent || c.isMarker(c.lineStart) {
			return
		}
	}
}

func (c *census) skipQuoted(quote byte) {
	for ; c.at < len(c.data); c.at++ {
		switch b := c.data[c.at]; {
		case quote == '"' && b == '\\', quote == '\'' && bytes.HasPrefix(c.data[c.at:], []byte("''")):
			c.at++
		case b == quote:
			c.at++
			return
		}
	}
	c.at = len(c.data)
}

func (c *census) skipUntil(ends func(byte) bool) {
	for c.at < len(c.data) && !ends(c.data[c.at]) {
		c.at++
	}
}

func (c *census) isMarker(at int) bool {
	return bytes.HasPrefix(c.data[at:], []byte("---")) && c.isBlankAt(at+len("---"))
}

func (c *census) isBracket(b byte) bool {
	return c.brackets > 0 && (b == ',' || b == '[' || b == ']' || b == '{' || b == '}')
}

func (c *census) isBlankAt(at int) bool { return at >= len(c.data) || isBlank(c.data[at]) }

func isBlank(b byte) bool { return b == ' ' || b == '\t' || b == '\n' || b == '\r' }
