package yamltree

import (
	"bytes"
	"encoding/base64"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

var (
	simpleLine = regexp.MustCompile(`^[ -~]+$`)
	// simpleBlock avoids the leading and trailing space that a literal block can lose.
	simpleBlock = regexp.MustCompile(`^[!-~]([ -~]*[!-~])?(\n+[ -~]*[!-~])*\n?$`)
)

// Text returns a node to write that reads back as exactly this string, in kubectl too.
func Text(text string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text, Style: yaml.DoubleQuotedStyle}
	_, boolean := oldBooleans[text]
	switch {
	case !utf8.ValidString(text):
		n.Tag, n.Value = "!!binary", base64.StdEncoding.EncodeToString([]byte(text))
	case !boolean && text != "<<" && simpleLine.MatchString(text):
		// The encoder adds quotes where plain text would mean something else.
		n.Style = 0
	case strings.Contains(text, "\n") && simpleBlock.MatchString(text):
		n.Style = yaml.LiteralStyle
	}
	return n
}

// Write returns a node as YAML.
func Write(n *yaml.Node) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(n); err != nil {
		return nil, err
	}
	if err := encoder.Close(); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}
