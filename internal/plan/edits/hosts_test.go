package edits_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/plan/edits"
)

var _ = Describe("Invented hosts", func() {
	DescribeTable("cannot be reached", func(schema, own, pattern string) {
		s := sampleOf(schema, own, edits.Options{})
		name, _, _ := strings.Cut(schema, ":")
		Expect(field(s, "spec."+name).Values).To(HaveEach(MatchRegexp("^" + pattern + "$")))
	},
		Entry("by a field's name", "url: {type: string}", "", `https://[\w-]+\.invalid`),
		Entry("by its format", "peer: {type: string, format: hostname}", "", `[\w-]+\.invalid`),
		Entry("in an address", "address: {type: string}", "", `[\w-]+\.invalid:8080`),
		Entry("in an image", "image: {type: string}", "", `registry\.invalid/.*`),
		Entry("in mail", "email: {type: string}", "", `.*@mail\.invalid`),
		Entry("after the sample's URL", "source: {type: string}", "source: 'https://a1.shop.io/x'",
			`https://[\w-]+\.invalid/x`),
		Entry("after the sample's host", "db: {type: string}", "db: 'db.shop.io:5432'", `[\w-]+\.invalid:543\d`),
		Entry("after the sample's address", "db: {type: string}", "db: 10.1.2.3", `192\.0\.2\.\d`),
		Entry("after an example", "url: {type: string, example: 'https://shop.io'}", "", `https://[\w-]+\.invalid`),
		Entry("after a pattern", `to: {type: string, pattern: '^ftp://[a-z0-9.-]+$'}`, "", `ftp://[\w-]+\.invalid`),
	)

	It("are not put in another tag of the sample's image", func() {
		s := sampleOf("image: {type: string}", "image: 'shop.io/app:1.9'", edits.Options{})
		Expect(field(s, "spec.image").Values).To(ConsistOf("shop.io/app:1.10", "shop.io/app:1.11"))
	})

	It("are left out where a pattern asks for a real one", func() {
		s := sampleOf(`url: {type: string, pattern: '^https://hooks\.shop\.io/.+$'}`, "", edits.Options{})
		Expect(s.Valueless).To(ConsistOf("spec.url"))
	})
})
