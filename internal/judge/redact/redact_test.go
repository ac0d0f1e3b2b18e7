package redact_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/judge/redact"
	"github.com/reconverge/reconverge/internal/testobj"
)

var _ = DescribeTable("Masking", func(text, want string) {
	values := redact.Values{}
	values.Learn(testobj.Parse(`{kind: Secret, data: {a: aHVudGVyMg==}, stringData: {b: "hunter2-long", c: "one\"line\nanother line", d: "no"}}`))
	values.Learn(testobj.Parse(`{kind: ConfigMap, data: {a: cHVibGlj}}`))
	var m redact.Masker
	m.Add(values)
	Expect(m.Text(text)).To(Equal(want))
},
	Entry("the plain value", "got hunter2.", "got [redacted]."),
	Entry("its base64", "aHVudGVyMg==", "[redacted]"),
	Entry("its bytes as Go prints them", "[104 117 110 116 101 114 50]", "[[redacted]]"),
	Entry("a value that begins with another", "hunter2-long", "[redacted]"),
	Entry("a value quoted in JSON", `"one\"line\nanother line"`, `"[redacted]"`),
	Entry("one line of a value", "another line", "[redacted]"),
	Entry("leaves a value that is too short to hide", "no", "no"),
	Entry("leaves what is not in a Secret", "public", "public"),
)
