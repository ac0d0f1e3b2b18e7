package harness

import (
	"context"
	"maps"
	"regexp"
	"slices"

	"github.com/onsi/ginkgo/v2"

	"github.com/reconverge/reconverge/harness/scenario"
)

var notInLabels = regexp.MustCompile(`[&|!,()/]`)

// Specs adds a Ginkgo spec for each scenario in the files and folders. Call it
// in a container. Each spec is named as its scenario, and has a label key:value
// for each of the scenario's labels. It panics if a file does not load, since
// a label filter could hide a failing spec.
func (s Suite) Specs(paths ...string) {
	ginkgo.GinkgoHelper()
	scenarios, err := scenario.Load(paths...)
	if err != nil {
		panic("reconverge: " + err.Error())
	}
	for _, one := range scenarios {
		labels := ginkgo.Labels{}
		for _, key := range slices.Sorted(maps.Keys(one.Metadata.Labels)) {
			labels = append(labels, notInLabels.ReplaceAllString(key+":"+one.Metadata.Labels[key], "-"))
		}
		ginkgo.It(one.Metadata.Name, labels, func(ctx ginkgo.SpecContext) { s.Run(spec{ginkgo.GinkgoT(), ctx}, one) })
	}
}

// spec is a running spec, whose context ends when it is interrupted.
type spec struct {
	T
	ctx context.Context
}

func (s spec) Context() context.Context { return s.ctx }
