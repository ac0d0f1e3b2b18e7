package run

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/judge/state"
)

func TestRun(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "run")
}

var _ = Describe("Steady", func() {
	one, other := state.Fingerprint{1}, state.Fingerprint{2}
	restarts := func(steady *Steady, end state.Fingerprint, runs int, unchanged bool) (count int) {
		for range runs {
			if !steady.spares(end) {
				count++
				steady.note(end, unchanged)
			}
		}
		return count
	}

	It("restarts the first runs of each end state, and then a sample", func() {
		var steady Steady
		Expect(restarts(&steady, one, 8, true)).To(Equal(8))
		Expect(restarts(&steady, one, 80, true)).To(Equal(10))
		Expect(restarts(&steady, other, 8, true)).To(Equal(8))
	})

	It("restarts every run once a single restart has changed that state", func() {
		var steady Steady
		restarts(&steady, one, 8, true)
		Expect(restarts(&steady, one, 8, false)).To(Equal(1))
		Expect(restarts(&steady, one, 80, true)).To(Equal(80))
	})
})
