package run

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

var _ = Describe("A step's own change", func() {
	edit := func(field string) record {
		old := testobj.Parse(`{kind: App, metadata: {name: a}}`)
		return record{Change: object.Change{Old: old, New: testobj.Parse(`{kind: App, metadata: {name: a}, ` + field + `: {n: 1}}`)}}
	}

	DescribeTable("is told from the controller's", func(want int, fields ...string) {
		var records []record
		for _, field := range fields {
			records = append(records, edit(field))
		}
		own, _ := ownChange(records, records[0].Key())
		Expect(own.New).To(BeIdenticalTo(records[want].New))
	},
		Entry("after a heartbeat", 1, "status", "spec", "status"),
		Entry("before its answer", 0, "spec", "spec"),
		Entry("in the status", 0, "status", "status"),
	)
})
