package project_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

var _ = It("A scenario may name what its project declares", func() {
	file := testobj.ScenarioFile("\n steps: [{otherController: {name: issuer, action: restart}}, {call: {external: vault, path: /seal}}]")
	project := scenario.Spec{Controllers: []scenario.Program{{Name: "issuer"}}, Externals: []scenario.External{{Name: "vault"}}}
	Expect(new(scenariofile.Library).Load(project, file)).To(HaveLen(1))
	Expect(scenariofile.Load(file)).Error().To(MatchError(ContainSubstring(`no further controller is named "issuer"`)))
})
