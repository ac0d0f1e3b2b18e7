package chaos_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/chaos"
)

func TestChaos(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "chaos")
}

var _ = Describe("The table of faults", func() {
	for _, name := range chaos.Types() {
		It("has every part of "+string(name), func() {
			d := name.Definition()
			Expect(d).To(And(HaveField("Words", Not(BeNil())), HaveField("Trigger", Not(BeNil())), HaveField("Check", Not(BeNil()))))
			Expect(d.Request != nil).NotTo(Equal(d.Arm != nil), "a fault has either a Request or an Arm")
			if d.Request != nil {
				Expect(d.Request.Hits).NotTo(BeEmpty())
			}
		})
	}
})
