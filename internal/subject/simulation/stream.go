package simulation

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"sync"

	"github.com/reconverge/reconverge/internal/tap"
)

// stream is the body of a watch inside the bubble. It holds only what the driver has delivered.
type stream struct {
	subject     *virtual
	from        tap.Stream
	contentType string
	ctx         context.Context
	moved       chan struct{}

	mu     sync.Mutex
	unread bytes.Buffer
	ending error
}

func (v *virtual) openStream(ctx context.Context, from tap.Stream, contentType string) *stream {
	s := &stream{subject: v, from: from, contentType: contentType, ctx: ctx, moved: make(chan struct{}, 1)}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.streams = append(v.streams, s)
	return s
}

func (v *virtual) openStreams() []*stream {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.streams)
}

func (s *stream) deliver() {
	var data []byte
	var err error
	s.subject.outside(func() {
		if data, err = s.from.Take(); s.subject.stamps.any() {
			data = s.subject.stamps.inEvents(data, s.contentType)
		}
	})
	s.put(data, err)
}

func (s *stream) put(data []byte, ending error) {
	s.mu.Lock()
	s.unread.Write(data)
	s.ending = cmp.Or(s.ending, ending)
	s.mu.Unlock()
	select {
	case s.moved <- struct{}{}:
	default:
	}
	if v := s.subject; ending != nil {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.streams = slices.DeleteFunc(v.streams, func(other *stream) bool { return other == s })
	}
}

func (s *stream) Read(p []byte) (int, error) {
	for {
		s.mu.Lock()
		n, _ := s.unread.Read(p)
		ending := s.ending
		s.mu.Unlock()
		if n > 0 || len(p) == 0 {
			return n, nil
		}
		if ending != nil {
			return 0, ending
		}
		select {
		case <-s.moved:
		case <-s.ctx.Done():
			return 0, s.ctx.Err()
		}
	}
}

func (s *stream) Close() (err error) {
	s.put(nil, io.ErrClosedPipe)
	s.subject.outside(func() { err = s.from.Close() })
	return err
}
