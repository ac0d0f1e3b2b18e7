package tap

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"
	"testing/iotest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiwatch "k8s.io/apimachinery/pkg/watch"
)

func sampleStream(f framing) []byte {
	secret := &corev1.Secret{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "b", ResourceVersion: "7", Annotations: map[string]string{
			"a": "line\nbreak", metav1.InitialEventsAnnotationKey: "true",
		}},
	}
	return slices.Concat(f.encode(apiwatch.Added, secret).bytes, f.encode(apiwatch.Error, failure(410, "gone")).bytes)
}

func split(f framing, stream io.Reader) (frames []frame, err error) {
	for reader := bufio.NewReaderSize(stream, 16); err == nil; {
		var next frame
		next, err = f.read(reader)
		frames = append(frames, next)
	}
	return frames, err
}

var _ = DescribeTable("framing reads events however the stream is chopped", func(f framing) {
	frames, err := split(f, iotest.OneByteReader(bytes.NewReader(sampleStream(f))))
	Expect(err).To(MatchError(io.EOF))
	Expect(frames).To(HaveLen(3))
	Expect(frames[0].event).To(Equal(apiwatch.Added))
	Expect(frames[0].metadata).To(Equal(metadata{namespace: "a", name: "b", revision: 7, endsList: true}))
	Expect(frames[1].metadata).To(Equal(metadata{reason: "Expired", message: "gone"}))
	Expect(frames[2].bytes).To(BeEmpty())
}, Entry("JSON", framing{}), Entry("protobuf", framing{protobuf: true}))

// FuzzFraming checks that splitting a stream neither loses nor invents a byte.
func FuzzFraming(f *testing.F) {
	for _, protobuf := range []bool{false, true} {
		stream := sampleStream(framing{protobuf})
		for _, seed := range [][]byte{stream, stream[:len(stream)-3], stream[2:], {0, 0, 0, 0}, {255, 255, 255, 255}, []byte("\n{\n")} {
			f.Add(protobuf, seed)
		}
	}
	f.Fuzz(func(t *testing.T, protobuf bool, stream []byte) {
		frames, err := split(framing{protobuf}, bytes.NewReader(stream))
		var joined []byte
		for _, frame := range frames {
			joined = append(joined, frame.bytes...)
		}
		if !bytes.HasPrefix(stream, joined) || len(joined) != len(stream) && !errors.Is(err, errFrameTooLarge) {
			t.Fatalf("%q was split into %q, ending with %v", stream, joined, err)
		}
	})
}
