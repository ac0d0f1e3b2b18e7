package tap

import (
	"bytes"
	"encoding/json"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

const (
	jsonType     = "application/json"
	protobufType = "application/vnd.kubernetes.protobuf"
)

// protobufMagic begins each object in protobuf, and is followed by a runtime.Unknown.
var protobufMagic = []byte("k8s\x00")

// metadata is all that the tap reads of an object. What it cannot read stays zero.
type metadata struct {
	name, generateName, namespace, uid string
	revision                           uint64
	// endsList marks the bookmark that completes a streaming list.
	endsList bool
	// reason and message are those of a Status.
	reason, message string
}

type jsonMeta struct {
	Name            string `json:"name"`
	GenerateName    string `json:"generateName"`
	Namespace       string `json:"namespace"`
	UID             string `json:"uid"`
	ResourceVersion string `json:"resourceVersion"`
	Annotations     struct {
		EndsList string `json:"k8s.io/initial-events-end"`
	} `json:"annotations"`
}

type jsonObject struct {
	Kind     string   `json:"kind"`
	Metadata jsonMeta `json:"metadata"`
	Reason   string   `json:"reason"`
	Message  string   `json:"message"`
	Rows     []struct {
		Object struct {
			Metadata jsonMeta `json:"metadata"`
		} `json:"object"`
	} `json:"rows"`
}

func (o jsonObject) metadata() metadata {
	meta := o.Metadata
	if o.Kind == "Table" && meta.Name == "" && len(o.Rows) == 1 && o.Rows[0].Object.Metadata.ResourceVersion != "" {
		meta = o.Rows[0].Object.Metadata
	}
	m := metadata{
		name: meta.Name, generateName: meta.GenerateName, namespace: meta.Namespace, uid: meta.UID,
		revision: parseRevision(meta.ResourceVersion), endsList: meta.Annotations.EndsList == "true",
	}
	if o.Kind == "Status" {
		m.reason, m.message = o.Reason, o.Message
	}
	return m
}

// readObject reads an object in protobuf or JSON.
func readObject(data []byte) metadata {
	unknown, isProtobuf := bytes.CutPrefix(data, protobufMagic)
	if !isProtobuf {
		var o jsonObject
		_ = json.Unmarshal(data, &o) // A custom resource may give these names other types; the rest is still read.
		return o.metadata()
	}
	if string(field(unknown, 1, 2)) == "Status" {
		return metadata{reason: string(field(unknown, 2, 4)), message: string(field(unknown, 2, 3))}
	}
	meta := field(unknown, 2, 1)
	m := metadata{
		name: string(field(meta, 1)), generateName: string(field(meta, 2)), namespace: string(field(meta, 3)),
		uid: string(field(meta, 5)), revision: parseRevision(string(field(meta, 6))),
	}
	for annotation, rest := nextField(meta, 12); annotation != nil; annotation, rest = nextField(rest, 12) {
		if string(field(annotation, 1)) == metav1.InitialEventsAnnotationKey {
			m.endsList = string(field(annotation, 2)) == "true"
		}
	}
	return m
}

// readSentObject also reads YAML, which the server accepts.
func readSentObject(data []byte) metadata {
	if !bytes.HasPrefix(data, protobufMagic) && !bytes.HasPrefix(data, []byte("{")) {
		data, _ = yaml.YAMLToJSON(data)
	}
	return readObject(data)
}

// isDryDelete reads DeleteOptions, which travel in the body.
func isDryDelete(data []byte) bool {
	if unknown, isProtobuf := bytes.CutPrefix(data, protobufMagic); isProtobuf {
		return field(unknown, 2, 5) != nil
	}
	var options metav1.DeleteOptions
	return json.Unmarshal(data, &options) == nil && len(options.DryRun) > 0
}

// field follows a path of field numbers into a protobuf message. It returns nil if there is no such field.
func field(message []byte, path ...protowire.Number) []byte {
	for _, number := range path {
		message, _ = nextField(message, number)
	}
	return message
}

func nextField(message []byte, wanted protowire.Number) (value, rest []byte) {
	for len(message) > 0 {
		number, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			break
		}
		if number == wanted && kind == protowire.BytesType {
			_, _, tagLength := protowire.ConsumeTag(message)
			value, _ = protowire.ConsumeBytes(message[tagLength:])
			return value, message[length:]
		}
		message = message[length:]
	}
	return nil, nil
}
