package simulation

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/scenario"
)

// The tests of package harness drive this package on real servers. These cover its pure parts.
func TestSimulation(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Simulation")
}

var _ = Describe("a schedule", func() {
	moves := []move{
		{source: "Secret", revision: 7}, {source: "ConfigMap", revision: 9},
		{source: "b", name: "b of x", since: 1}, {source: "a", name: "a of x", since: 2},
	}
	orderOf := func(seed int64, moves []move) (order []string) {
		s := newSchedule(seed)
		for moves = slices.Clone(moves); len(moves) > 0; {
			chosen := s.choose(moves)
			moves = slices.DeleteFunc(moves, func(m move) bool { return m.source == chosen.source })
			if !chosen.isFormality() {
				order = append(order, chosen.source)
			}
		}
		return order
	}

	It("with no seed takes events in the server's order, and then the oldest turn", func() {
		Expect(orderOf(0, moves)).To(Equal([]string{"Secret", "ConfigMap", "b", "a"}))
	})

	It("is swayed neither by the order in which moves are found nor by a bookmark", func() {
		random := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))
		for seed := range int64(200) {
			shuffled := append(slices.Clone(moves), move{source: "Pod"})
			random.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
			Expect(orderOf(seed, shuffled)).To(Equal(orderOf(seed, moves)))
		}
	})

	It("reaches every order", func() {
		orders := map[[4]string]bool{}
		for seed := range int64(500) {
			orders[[4]string(orderOf(seed, moves))] = true
		}
		Expect(orders).To(HaveLen(24))
	})
})

var _ = Describe("the pace of repeats", func() {
	repeatsInADay := func(period time.Duration) (count int) {
		p := pace{}
		for now := time.Duration(0); now < 24*time.Hour; now = max(now+period, p.due("x")) {
			p.count("x", now)
			count++
		}
		return count
	}

	It("bounds a day of any loop", func() {
		for _, period := range []time.Duration{0, time.Millisecond, time.Second, time.Minute} {
			Expect(repeatsInADay(period)).To(BeNumerically("<", 700), period.String())
		}
	})

	It("leaves a slow poll as it is", func() { Expect(repeatsInADay(5 * time.Minute)).To(Equal(288)) })
})

var _ = DescribeTable("a launcher names what it cannot do",
	func(realTime bool, spec scenario.Spec, want string) {
		Expect((&Launcher{RealTime: realTime}).Supports(spec)).To(MatchError(ContainSubstring(want)))
	},
	Entry("a failover", false, scenario.Spec{Steps: []scenario.Step{{Failover: &scenario.Empty{}}}}, "leader election"),
	Entry("an external system in virtual time", false, scenario.Spec{Externals: []scenario.External{{}}}, "need real time"),
	Entry("a schedule in real time", true, scenario.Spec{Schedule: 1}, "schedule"),
	Entry("a pause in real time", true, scenario.Spec{Steps: []scenario.Step{{Pause: &scenario.Empty{}}}}, "paused"),
)
