package tap

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/framer"
	apiwatch "k8s.io/apimachinery/pkg/watch"
)

var errFrameTooLarge = errors.New("a watch event is larger than 64 MiB")

// frame is one watch event, as the server sent it.
type frame struct {
	bytes []byte
	event apiwatch.EventType
	metadata
	// initial marks a part of the list that a watch begins with.
	initial bool
}

func (f frame) isChange() bool {
	return f.event == apiwatch.Added || f.event == apiwatch.Modified || f.event == apiwatch.Deleted
}

// framing is how a stream separates events: by a length prefix in protobuf, and by a newline in JSON.
// apimachinery's frame readers will not do: they drop the separators and refuse bad JSON, and the tap must pass on every byte.
type framing struct{ protobuf bool }

const prefixBytes = 4

func framingOf(contentType string) framing {
	return framing{protobuf: strings.HasPrefix(contentType, protobufType)}
}

// read returns the next event. With an error it returns the bytes of an unfinished one.
func (f framing) read(stream *bufio.Reader) (frame, error) {
	if f.protobuf {
		data, err := readPrefixed(stream)
		if err != nil {
			return frame{bytes: data}, err
		}
		event := data[prefixBytes:]
		return frame{bytes: data, event: apiwatch.EventType(field(event, 1)), metadata: readObject(field(event, 2, 1))}, nil
	}
	line, err := readLine(stream)
	if err != nil {
		return frame{bytes: line}, err
	}
	var event struct {
		Type   apiwatch.EventType `json:"type"`
		Object jsonObject         `json:"object"`
	}
	_ = json.Unmarshal(line, &event) // What the tap cannot read is for the client to judge.
	return frame{bytes: line, event: event.Type, metadata: event.Object.metadata()}, nil
}

// readMessage returns the next event as a WebSocket carries it, which needs no prefix.
func (f framing) readMessage(stream *bufio.Reader) ([]byte, error) {
	if !f.protobuf {
		return readLine(stream)
	}
	data, err := readPrefixed(stream)
	if err != nil {
		return nil, err
	}
	return data[prefixBytes:], nil
}

func readPrefixed(stream *bufio.Reader) ([]byte, error) {
	prefix, err := stream.Peek(prefixBytes)
	if err != nil {
		return bytes.Clone(prefix), err
	}
	length := binary.BigEndian.Uint32(prefix)
	if length > maxQueueBytes {
		return nil, errFrameTooLarge
	}
	data := make([]byte, prefixBytes+length)
	n, err := io.ReadFull(stream, data)
	return data[:n], err
}

func readLine(stream *bufio.Reader) ([]byte, error) {
	var line []byte
	for len(line) <= maxQueueBytes {
		part, err := stream.ReadSlice('\n')
		line = append(line, part...)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
	return nil, errFrameTooLarge
}

// apiObject is an object of the tap's own making: a Status, or the bare metadata of a bookmark.
type apiObject interface {
	runtime.Object
	Marshal() ([]byte, error)
}

// encode makes an event. Neither sort of object can fail to marshal.
func (f framing) encode(event apiwatch.EventType, obj apiObject) frame {
	if !f.protobuf {
		line, _ := json.Marshal(struct {
			Type   apiwatch.EventType `json:"type"`
			Object apiObject          `json:"object"`
		}{event, obj})
		return frame{bytes: append(line, '\n'), event: event}
	}
	var unknown runtime.Unknown
	unknown.APIVersion, unknown.Kind = obj.GetObjectKind().GroupVersionKind().ToAPIVersionAndKind()
	unknown.Raw, _ = obj.Marshal()
	envelope, _ := unknown.Marshal()
	message, _ := (&metav1.WatchEvent{Type: string(event), Object: runtime.RawExtension{Raw: slices.Concat(protobufMagic, envelope)}}).Marshal()
	var framed bytes.Buffer
	_, _ = framer.NewLengthDelimitedFrameWriter(&framed).Write(message)
	return frame{bytes: framed.Bytes(), event: event}
}
