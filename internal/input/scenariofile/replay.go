package scenariofile

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/redact"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// projectAnnotation gives the path from a replay file to its project, so that the file can be moved.
const projectAnnotation = "reconverge.dev/project"

// MarshalReplay returns a scenario as a short file for the folder dir. It refers to the CRDs, installs and
// roles that the library has read, and to the places of secret values. With no library the file is self-contained.
func (l *Library) MarshalReplay(s *scenario.Scenario, dir string, secrets *redact.Masker) ([]byte, error) {
	short, e := *s, encoder{dropsProse: true}
	if l == nil {
		return e.write(&short)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	project, err := relativeTo(dir, ".")
	if err != nil {
		return nil, err
	}
	short.Spec, short.Metadata.Annotations = l.asWritten(s.Spec), map[string]string{projectAnnotation: project}
	e.shortener = &shortener{library: l, dir: dir, secrets: secrets, references: map[*yaml.Node]bool{}}
	return e.write(&short)
}

func relativeTo(dir, path string) (string, error) {
	from, fromErr := filepath.Abs(dir)
	to, toErr := filepath.Abs(path)
	relative, err := filepath.Rel(from, to)
	return filepath.ToSlash(relative), errors.Join(fromErr, toErr, err)
}

// shortener writes lists of objects with references and aliases.
type shortener struct {
	library *Library
	dir     string
	secrets *redact.Masker
	// references hold paths, which are no secrets.
	references map[*yaml.Node]bool
	// written are the objects that are inline so far, and anchors counts their anchors by kind.
	written []inlineObject
	anchors map[string]int
}

type inlineObject struct {
	content map[string]any
	node    *yaml.Node
}

// objects writes a list. isSetUp says that all of it is the project's, and none what the run is about.
func (e *encoder) objects(objects scenario.Objects, isSetUp bool) *yaml.Node {
	n := &yaml.Node{Kind: yaml.SequenceNode}
	for len(objects) > 0 {
		ref, count := e.shortener.library.refer(objects, isSetUp)
		if count > 0 {
			n.Content = append(n.Content, e.reference(ref))
		} else {
			n.Content = append(n.Content, e.once(objects[0]))
		}
		objects = objects[max(count, 1):]
	}
	return n
}

func (e *encoder) reference(ref reference) *yaml.Node {
	set := ref.Set
	ref.Path, ref.Values, ref.Set = e.relative(ref.Path), e.allRelative(ref.Values), nil
	n := e.withSet(e.fields(reflect.ValueOf(ref)), set)
	if len(n.Content) == 2 {
		n = yamltree.Text(ref.Path)
	}
	e.shortener.references[n] = true
	return n
}

func (e *encoder) relative(path string) string {
	if path == "" {
		return ""
	}
	path, err := relativeTo(e.shortener.dir, path)
	e.err = cmp.Or(e.err, err)
	return path
}

func (e *encoder) allRelative(paths []string) (all []string) {
	for _, path := range paths {
		all = append(all, e.relative(path))
	}
	return all
}

// once writes an object, or an alias of an equal one.
func (e *encoder) once(obj scenario.Object) *yaml.Node {
	s := e.shortener
	for _, earlier := range s.written {
		if !reflect.DeepEqual(earlier.content, obj.Object) {
			continue
		}
		if kind := strings.ToLower(obj.GetKind()); earlier.node.Anchor == "" {
			if s.anchors == nil {
				s.anchors = map[string]int{}
			}
			s.anchors[kind]++
			earlier.node.Anchor = fmt.Sprintf("%s-%d", notInAnchor.ReplaceAllString(kind, ""), s.anchors[kind])
		}
		return &yaml.Node{Kind: yaml.AliasNode, Alias: earlier.node, Value: earlier.node.Anchor}
	}
	n := e.value(reflect.ValueOf(obj))
	for _, member := range n.Content {
		flowIfShort(member)
	}
	s.written = append(s.written, inlineObject{obj.Object, n})
	return n
}

var notInAnchor = regexp.MustCompile(`[^a-z0-9]`)

// flowIfShort puts on one line what fits there, and returns the length that it would have.
func flowIfShort(n *yaml.Node) (length int) {
	const short = 80
	length = len(n.Value) + len(", ") + short*strings.Count(n.Value, "\n")
	for _, member := range n.Content {
		length += flowIfShort(member)
	}
	if n.Kind != yaml.ScalarNode && length <= short {
		n.Style = yaml.FlowStyle
	}
	return length
}

// dropDescriptions takes the prose out of a CRD's schema, where it is most of the bulk. What the judge reads stays.
func dropDescriptions(name string, node any) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			dropDescriptions(name, item)
		}
	case map[string]any:
		// A property that is itself named description has a schema there, not a string.
		if prose, isProse := node["description"].(string); isProse && !object.SaysReadOnce(name, prose) {
			delete(node, "description")
		}
		for name, member := range node {
			if _, isSchema := node["type"].(string); !isSchema || name != "default" && name != "enum" {
				dropDescriptions(name, member)
			}
		}
	}
}
