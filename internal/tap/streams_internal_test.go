package tap

import (
	"bytes"
	"math/rand/v2"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/net/http2"
)

var _ = It("Frames of HTTP/2 are found, however their bytes are cut", func() {
	random := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))
	var wire bytes.Buffer
	var want, got []uint32
	for stream := uint32(1); stream < 200; stream++ {
		Expect(http2.NewFramer(&wire, nil).WriteData(stream, true, make([]byte, random.IntN(20)))).To(Succeed())
		want = append(want, stream)
	}
	var scanner frameScanner
	for wire.Len() > 0 {
		scanner.scan(wire.Next(random.IntN(30)), func(f http2.FrameHeader) { got = append(got, f.StreamID) })
	}
	Expect(got).To(Equal(want))
})
