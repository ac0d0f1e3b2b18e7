package expect_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/judge/expect"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

var _ = Describe("FirstBreach", func() {
	history := func() []object.Change {
		b, a, secret := cluster()[0], cluster()[1], cluster()[2]
		return []object.Change{
			{Old: b, Revision: 9}, {Old: secret, Revision: 7}, {New: b, Revision: 5}, {New: a, Revision: 8}, {New: secret, Revision: 2},
		}
	}

	DescribeTable("finds the first", func(text, want string, wantRevision int) {
		changes := history()
		miss, revision := expect.FirstBreach([]scenario.Expectation{expectation(text)}, changes)
		Expect(show(miss)).To(Equal(want))
		Expect(revision).To(BeEquivalentTo(wantRevision))
		Expect(changes).To(Equal(history()))
	},
		Entry("object that lived for a while", secret, "Secret default/s||absent|present", 2),
		Entry("condition, though stale", "object: {kind: W}, condition: {type: Ready}", "W default/b|status.conditions[Ready]|not Ready=True|Ready=True", 5),
		Entry("field", "object: {kind: W}, fields: {spec: {size: 3}}", "W default/a|spec.size|not 3|3", 8),
		Entry("true expression, past a missing key", "object: {kind: W}, cel: self.spec.size == 3", "W default/a||not (self.spec.size == 3)|true", 8),
		Entry("breach that another object's deletion makes", b+"cel: size(objects) == 1", "W default/b||not (size(objects) == 1)|true", 7),
		Entry("or nothing", "object: {kind: W}, condition: {type: Failed}", "", 0),
	)

	It("agrees with checking every version of random histories in full", func() {
		random := rand.New(rand.NewPCG(1, 1))
		rules := []scenario.Expectation{
			expectation("object: {kind: W, name: w1}, fields: {size: 3}"),
			expectation(`object: {kind: W}, cel: "self.size == 0 && objects.all(o, o.size != 1) && size(objects) == 3"`),
		}
		breaches := 0
		for range 100 {
			var changes []object.Change
			var want uint64
			now := map[int]*unstructured.Unstructured{}
			for revision := uint64(1); revision < 12; revision++ {
				i := random.IntN(4)
				change := object.Change{Old: now[i], Revision: revision}
				if delete(now, i); change.Old == nil || random.IntN(2) == 0 {
					change.New = obj(fmt.Sprintf("{kind: W, metadata: {name: w%d}, size: %d}", i, random.IntN(5)))
					now[i] = change.New
				}
				changes = append(changes, change)
				for _, rule := range rules {
					rule.Absent = true
					if want == 0 && expect.Check(rule, slices.Collect(maps.Values(now))) != nil {
						want = revision
						breaches++
					}
				}
			}
			random.Shuffle(len(changes), func(i, j int) { changes[i], changes[j] = changes[j], changes[i] })
			_, got := expect.FirstBreach(rules, changes)
			Expect(got).To(Equal(want))
		}
		Expect(breaches).To(BeNumerically("~", 50, 40))
	})
})
