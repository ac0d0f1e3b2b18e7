package redact

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	hidden         = "(hidden)"
	maxReplayShown = 64 << 10
	maxReplayRead  = 16 << 20
)

// Excerpt is a replay file as a report shows it. A self-contained file holds the
// user's own Secret values, which a report must not, and CRDs that would bury the steps.
// The excerpt is empty if the file cannot be shown safely.
func (m *Masker) Excerpt(content []byte) string {
	var doc yaml.Node
	if len(content) > maxReplayRead || yaml.Unmarshal(content, &doc) != nil || len(doc.Content) == 0 {
		return ""
	}
	secrets := Values{}
	aliased := false
	walk(&doc, func(n *yaml.Node) {
		// A whole object is hidden where its anchor is. A part of one might not be.
		aliased = aliased || n.Kind == yaml.AliasNode && (field(n.Alias, "kind") == nil || field(n.Alias, "metadata") == nil)
		if set := field(n, "set"); set != nil && field(n, "path") != nil {
			hide(set)
		}
		if isKind(n, "CustomResourceDefinition") && field(n, "spec") != nil {
			*field(n, "spec") = yaml.Node{Kind: yaml.ScalarNode, Value: "(see the file)"}
		}
		if isKind(n, "Secret") || isKind(field(n, "object"), "Secret") {
			hideValues(n, secrets)
		}
		// Any argument may spell out a Secret that the command creates.
		if exec := field(n, "exec"); field(exec, "command") != nil {
			hide(exec)
		}
		if cel := field(n, "cel"); cel != nil && strings.Contains(cel.Value, "Secret") && strings.Contains(cel.Value, "data") {
			hide(cel)
		}
	})
	if aliased {
		return ""
	}
	m.Add(secrets)
	// An install is long, and any of its fields may hold a chart's value.
	if install := field(field(doc.Content[0], "spec"), "install"); install != nil && (install.Kind == yaml.MappingNode || slices.ContainsFunc(install.Content, isInline)) {
		*install = yaml.Node{Kind: yaml.ScalarNode, Value: "(see the file)"}
	}
	walk(&doc, func(n *yaml.Node) {
		n.HeadComment, n.LineComment, n.FootComment = "", "", ""
		if masked := m.Text(n.Value); masked != n.Value {
			n.SetString(masked)
		}
	})
	text := string(encode(&doc))
	if len(text) > maxReplayShown {
		return fmt.Sprintf("%s\n# and %d more bytes\n", strings.ToValidUTF8(text[:maxReplayShown], ""), len(text)-maxReplayShown)
	}
	return text
}

// hideValues hides the values in a Secret, or in a patch or expectation about one, and adds them to the secrets.
func hideValues(secret *yaml.Node, secrets Values) {
	walk(secret, func(n *yaml.Node) {
		var content map[string]any
		if (field(n, "data") != nil || field(n, "stringData") != nil) && n.Decode(&content) == nil {
			secrets.LearnData(content)
		}
		if path, value := field(n, "path"), field(n, "value"); path != nil && value != nil {
			var patched any
			if value.Decode(&patched) == nil {
				secrets.LearnPatch(path.Value, patched)
			}
		}
		for _, key := range []string{"data", "stringData", "value", "cel", "kubectl.kubernetes.io/last-applied-configuration"} {
			if holder := field(n, key); holder != nil {
				hide(holder)
			}
		}
	})
}

// hide replaces the values below n, and keeps the keys.
func hide(n *yaml.Node) {
	if n.Kind == yaml.ScalarNode && n.Tag != "!!null" {
		*n = yaml.Node{Kind: yaml.ScalarNode, Value: hidden}
	}
	for i, child := range n.Content {
		if n.Kind != yaml.MappingNode || i%2 == 1 {
			hide(child)
		}
	}
}

func walk(n *yaml.Node, visit func(*yaml.Node)) {
	visit(n)
	for _, child := range n.Content {
		walk(child, visit)
	}
}

func field(n *yaml.Node, key string) *yaml.Node {
	for i := 0; n != nil && n.Kind == yaml.MappingNode && i+1 < len(n.Content); i += 2 {
		if n.Content[i].Value == key {
			return n.Content[i+1]
		}
	}
	return nil
}

func isInline(n *yaml.Node) bool { return n.Kind != yaml.ScalarNode && field(n, "path") == nil }

func isKind(n *yaml.Node, kind string) bool {
	written := field(n, "kind")
	return written != nil && strings.TrimSuffix(written.Value, ".") == kind
}
