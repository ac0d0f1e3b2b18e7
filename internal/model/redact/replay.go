package redact

import (
	"bytes"

	"go.yaml.in/yaml/v3"
)

// Description masks the description in a replay file. The rest stays as it is, or it would not replay.
func (m *Masker) Description(replay []byte) []byte {
	var doc yaml.Node
	if yaml.Unmarshal(replay, &doc) != nil || len(doc.Content) == 0 {
		return replay
	}
	description := field(field(doc.Content[0], "metadata"), "description")
	if description == nil {
		return replay
	}
	masked := Clean(m, description.Value)
	if masked == description.Value {
		return replay
	}
	description.SetString(masked)
	return encode(&doc)
}

func encode(doc *yaml.Node) []byte {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if encoder.Encode(doc) != nil {
		return nil
	}
	return out.Bytes()
}
