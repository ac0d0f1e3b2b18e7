package samples_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan/samples"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

func TestSamples(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "samples")
}

func crds(kinds ...string) (all scenario.Objects) {
	for _, kind := range kinds {
		all = append(all, testobj.Objects(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: x}, spec: {group: shop.test, names: {kind: `+kind+`},
  versions: [{name: v1, storage: true, schema: {openAPIV3Schema: {properties: {spec: {type: object, required: [size], properties: {size: {type: integer}, note: {type: string}}}}}}}]}}`)...)
	}
	return all
}

func file(path, kind, name, spec string) samples.Candidate {
	objects := testobj.Objects(fmt.Sprintf("{apiVersion: shop.test/v1, kind: %s, metadata: {name: %s}, spec: {%s}}", kind, name, spec))
	objects[0].Source = scenario.Source{File: path, Line: 1}
	return samples.Candidate{Objects: objects}
}

// operator does to each object what its spec's fate says, and makes a Receipt for a Till.
type operator struct{ trials int }

func fate(obj scenario.Object) string { return object.Field[string](obj.Object, "spec", "fate") }

func (*operator) Refusal(obj scenario.Object) error {
	if fate(obj) == "stale" {
		return obj.Source.Errorf("stale")
	}
	return nil
}

func (o *operator) Try(objects scenario.Objects) (outcome samples.Outcome) {
	o.trials++
	for i, obj := range objects {
		secret := object.Field[string](obj.Object, "spec", "secretRef", "name")
		switch {
		case fate(obj) == "denied":
			return samples.Outcome{Refused: &objects[i], Why: obj.Source.Errorf("denied")}
		case fate(obj) == "crash":
			return samples.Outcome{Broken: true}
		case fate(obj) == "wait", secret != "" && !slices.Contains(names(objects), "Secret "+secret):
			outcome.Waiting = append(outcome.Waiting, obj)
		case obj.GetKind() == "Till":
			outcome.Present = append(outcome.Present, object.Key{Group: "shop.test", Kind: "Receipt", Name: "made"})
		}
		outcome.Present = append(outcome.Present, obj.Key())
	}
	return outcome
}

func names(objects scenario.Objects) (all []string) {
	for _, obj := range objects {
		all = append(all, obj.Key().String())
	}
	return all
}

func choose(kinds string, found ...samples.Candidate) samples.Choice {
	return samples.Choose(crds(strings.Fields(kinds)...), found, &operator{})
}

var _ = Describe("Choose", func() {
	It("takes the first that works, and names those before it", func() {
		choice := choose("Till", file("a", "Till", "x", "fate: stale"), file("b", "Till", "x", "fate: denied"), file("c", "Till", "x", "fate: wait"), file("d", "Till", "x", ""), file("e", "Till", "y", ""))
		Expect(choice.Objects).To(ConsistOf(HaveField("Source.File", "d")))
		Expect(fmt.Sprint(choice.LeftOut)).To(Equal("[a:1: stale b:1: denied c:1: Till x does not become healthy]"))
	})

	It("keeps those with a chosen one's name as alternatives, but no copy and none that has failed", func() {
		choice := choose("Till", file("a", "Till", "x", "fate: wait"), file("b", "Till", "x", "size: 1"), file("c", "Till", "x", "size: 1"),
			file("d", "Till", "x", "size: 2"), file("e", "Till", "x", "size: 2"), file("f", "Till", "x", "fate: stale"), file("g", "Till", "y", ""))
		Expect(choice.Objects).To(ConsistOf(HaveField("Source.File", "b")))
		Expect(choice.Alternatives).To(Equal([]string{"d"}))
	})

	It("gives a sample the Secret that it waits for, from beside it or made", func() {
		waits := file("a", "Till", "x", "secretRef: {name: key, key: pin}")
		made := choose("Till", waits).Objects
		Expect(names(made)).To(Equal([]string{"Secret key", "Till x"}))
		Expect(made[0].Object["stringData"]).To(HaveKey("pin"))
		waits.Beside = []scenario.Objects{testobj.Objects("{apiVersion: v1, kind: Secret, metadata: {name: key}}")}
		Expect(choose("Till", waits).Objects[0]).To(Equal(waits.Beside[0][0]))
	})

	It("makes the least object of a kind with no sample, unless the controller makes those", func() {
		choice := choose("Till Receipt Cart", file("a", "Till", "x", ""))
		Expect(names(choice.Objects)).To(Equal([]string{"Till x", "Cart sample"}))
		Expect(choice.Objects[1].Object["spec"]).To(And(HaveKey("size"), HaveLen(1)))
		Expect(choice.Uncovered).To(BeEmpty())
	})

	It("leaves to the exploration a sample that breaks the controller, and the first if none becomes healthy", func() {
		Expect(names(choose("Till", file("a", "Till", "x", "fate: crash"), file("b", "Till", "y", "")).Objects)).To(Equal([]string{"Till x"}))
		choice := choose("Till", file("a", "Till", "x", "fate: wait"), file("b", "Till", "y", "fate: wait"))
		Expect(names(choice.Objects)).To(Equal([]string{"Till x"}))
		Expect(choice.LeftOut).To(ConsistOf(MatchError(HavePrefix("b:1"))))
	})

	It("ends within its trials, and either covers a kind or says so", func() {
		random, kinds := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0)), []string{"A", "B", "C", "D"}
		for range 200 {
			found := []samples.Candidate{file("first", "A", "x", "")}
			for i := range random.IntN(30) {
				found = append(found, file(fmt.Sprint(i), kinds[random.IntN(4)], "x", "fate: "+[]string{"stale", "denied", "wait", "well"}[random.IntN(4)]))
			}
			judge := &operator{}
			choice := samples.Choose(crds(kinds...), found, judge)
			Expect(judge.trials).To(BeNumerically("<=", 24))
			Expect(len(choice.Objects) + len(choice.Uncovered)).To(Equal(len(kinds)))
			Expect(choice.Objects).To(HaveEach(WithTransform(fate, BeElementOf("", "well"))))
		}
	})
})
