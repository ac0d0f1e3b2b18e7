package reports

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	hidden         = "(hidden)"
	maxReplayShown = 64 << 10
	maxReplayRead  = 16 << 20
	// A shorter value, such as "true", would match text that has nothing to do with it.
	minSecretLength = 6
)

// replayExcerpt is a replay file as the page shows it. The file holds the
// user's own Secret values, which the page must not, and CRDs that would bury the steps.
// The excerpt is empty if the file cannot be shown safely.
func replayExcerpt(content []byte) string {
	var doc yaml.Node
	if len(content) > maxReplayRead || yaml.Unmarshal(content, &doc) != nil || len(doc.Content) == 0 {
		return ""
	}
	var secrets []string
	aliased := false
	walk(&doc, func(n *yaml.Node) {
		aliased = aliased || n.Kind == yaml.AliasNode
		if isKind(n, "CustomResourceDefinition") && field(n, "spec") != nil {
			*field(n, "spec") = yaml.Node{Kind: yaml.ScalarNode, Value: "(see the file)"}
		}
		if isKind(n, "Secret") || isKind(field(n, "object"), "Secret") {
			secrets = append(secrets, hideValues(n)...)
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
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	walk(&doc, func(n *yaml.Node) {
		n.HeadComment, n.LineComment, n.FootComment = "", "", ""
		for _, secret := range secrets {
			if len(secret) >= minSecretLength {
				n.Value = strings.ReplaceAll(n.Value, secret, hidden)
			}
		}
	})
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if encoder.Encode(&doc) != nil {
		return ""
	}
	if text := out.String(); len(text) > maxReplayShown {
		return fmt.Sprintf("%s\n# and %d more bytes\n", text[:maxReplayShown], len(text)-maxReplayShown)
	}
	return out.String()
}

// hideValues hides the values in a Secret, or in a patch or expectation about one, and returns them in each encoding.
func hideValues(secret *yaml.Node) (values []string) {
	walk(secret, func(n *yaml.Node) {
		for _, key := range []string{"data", "stringData", "value", "cel", "kubectl.kubernetes.io/last-applied-configuration"} {
			if holder := field(n, key); holder != nil {
				for _, value := range hide(holder) {
					values = append(values, value, base64.StdEncoding.EncodeToString([]byte(value)))
					if decoded, err := base64.StdEncoding.DecodeString(value); err == nil {
						values = append(values, string(decoded))
					}
				}
			}
		}
	})
	return values
}

// hide replaces the values below n, keeps the keys, and returns what it replaced.
func hide(n *yaml.Node) (values []string) {
	if n.Kind == yaml.ScalarNode && n.Tag != "!!null" && n.Value != hidden {
		values = append(values, n.Value)
		*n = yaml.Node{Kind: yaml.ScalarNode, Value: hidden}
	}
	for i, child := range n.Content {
		if n.Kind != yaml.MappingNode || i%2 == 1 {
			values = append(values, hide(child)...)
		}
	}
	return values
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

func isKind(n *yaml.Node, kind string) bool {
	written := field(n, "kind")
	return written != nil && strings.TrimSuffix(written.Value, ".") == kind
}
