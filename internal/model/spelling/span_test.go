package spelling_test

import (
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/spelling"
)

func TestSpelling(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Spelling")
}

var _ = It("A span is as exact as its size calls for", func() {
	for span, text := range map[time.Duration]string{
		20 * time.Millisecond: "20ms", 1520 * time.Millisecond: "1.5s", 125300 * time.Millisecond: "2m5s", 10 * time.Minute: "10m",
		16 * time.Hour: "16h", 16*time.Hour + 10*time.Minute: "16h10m", 2161 * time.Hour: "90 days",
	} {
		Expect(spelling.Span(span)).To(Equal(text))
	}
})
