package simulation

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/reconverge/reconverge/internal/model/object"
)

// leastLead leaves the stamps of a run with no long wait as they are, so that a copy of one equals its original.
const leastLead = 10 * time.Second

// stamps puts the times at which the server created and deleted objects on the controller's clock.
// Nothing needs turning back: the server ignores both in an update.
type stamps struct {
	mu sync.Mutex
	// created and deleted have the lead of the controller's clock at those moments.
	created, deleted map[types.UID]time.Duration
}

func newStamps() *stamps {
	return &stamps{created: map[types.UID]time.Duration{}, deleted: map[types.UID]time.Duration{}}
}

func (s *stamps) note(change object.Change, lead time.Duration) {
	if lead < leastLead || change.New == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if change.Old == nil {
		s.created[change.New.GetUID()] = lead.Truncate(time.Second)
	} else if change.Old.GetDeletionTimestamp() == nil && change.New.GetDeletionTimestamp() != nil {
		s.deleted[change.New.GetUID()] = lead.Truncate(time.Second)
	}
}

func (s *stamps) any() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.created)+len(s.deleted) > 0
}

// inReply moves the stamps of an object or a list. What it cannot read stays as it is.
func (s *stamps) inReply(data []byte, contentType string) []byte {
	codec := unstructured.UnstructuredJSONScheme
	if isProtobuf(contentType) {
		codec = protobufCodec()
	}
	obj, _, err := codec.Decode(data, nil, nil)
	if err != nil {
		return data
	}
	moved := s.move(obj)
	_ = meta.EachListItem(obj, func(item runtime.Object) error { // It may be no list.
		moved = s.move(item) || moved
		return nil
	})
	if !moved {
		return data
	}
	if encoded, err := runtime.Encode(codec, obj); err == nil {
		return encoded
	}
	return data
}

// inEvents is inReply for a part of a watch.
func (s *stamps) inEvents(data []byte, contentType string) (moved []byte) {
	if !isProtobuf(contentType) {
		for line := range bytes.Lines(data) {
			var event metav1.WatchEvent
			if json.Unmarshal(line, &event) == nil {
				event.Object.Raw = s.inReply(event.Object.Raw, contentType)
				line, _ = json.Marshal(event)
				line = append(line, '\n')
			}
			moved = append(moved, line...)
		}
		return moved
	}
	const prefix = 4
	for len(data) >= prefix {
		end := prefix + int(binary.BigEndian.Uint32(data))
		var event metav1.WatchEvent
		if end > len(data) || event.Unmarshal(data[prefix:end]) != nil {
			break
		}
		event.Object.Raw = s.inReply(event.Object.Raw, contentType)
		message, _ := event.Marshal()
		moved, data = append(binary.BigEndian.AppendUint32(moved, uint32(len(message))), message...), data[end:]
	}
	return slices.Concat(moved, data)
}

func (s *stamps) move(obj runtime.Object) bool {
	m, ok := obj.(metav1.Object)
	if !ok {
		return false
	}
	s.mu.Lock()
	created, deleted := s.created[m.GetUID()], s.deleted[m.GetUID()]
	s.mu.Unlock()
	if created > 0 {
		m.SetCreationTimestamp(metav1.NewTime(m.GetCreationTimestamp().Add(created)))
	}
	if at := m.GetDeletionTimestamp(); at != nil && deleted > 0 {
		m.SetDeletionTimestamp(new(metav1.NewTime(at.Add(deleted))))
	}
	return created > 0 || deleted > 0
}

func isProtobuf(contentType string) bool {
	return strings.HasPrefix(contentType, runtime.ContentTypeProtobuf)
}

var protobufCodec = sync.OnceValue(func() runtime.Codec {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(metav1.AddMetaToScheme(scheme))
	return protobuf.NewSerializer(scheme, scheme)
})
