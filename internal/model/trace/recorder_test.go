package trace_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/trace"
)

func TestTrace(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Trace")
}

var _ = DescribeTable("A recorder keeps the beginning and the end of a flood", func(kind trace.Type, length, most int) {
	recorder := trace.NewRecorder(func() time.Duration { return 0 })
	recorder.Record(trace.Event{Type: kind, Text: "first"})
	flood := trace.Event{Type: kind, Text: strings.Repeat("x", length)}
	for range 100_000 {
		recorder.Record(flood)
	}
	recorder.Record(trace.Event{Type: kind, Text: "last"})
	events := recorder.Events()
	Expect(len(events)).To(BeNumerically("~", most*7/8, most/8))
	Expect([]string{events[0].Text, events[len(events)-1].Text}).To(Equal([]string{"first", "last"}))
},
	Entry("of requests", trace.Request, 0, 50_000),
	Entry("of short lines", trace.Output, 1, 2_000),
	Entry("of long lines", trace.Output, 4<<10, 257),
)
