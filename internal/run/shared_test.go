package run

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

var _ = DescribeTable("A run fits a live cluster", func(change func(*scenario.Spec), fits bool) {
	spec := scenario.Spec{Given: testobj.Objects(`{apiVersion: v1, kind: Namespace, metadata: {name: a}}`)}
	shared := Share(spec)
	change(&spec)
	Expect(shared.Fits(spec)).To(Equal(fits))
},
	Entry("with more objects", func(s *scenario.Spec) {
		s.Given = append(s.Given, testobj.Objects(`{apiVersion: v1, kind: Secret, metadata: {name: b}}`)...)
	}, true),
	Entry("with a restart", func(s *scenario.Spec) { s.Steps = []scenario.Step{{Restart: &scenario.Stop{}}} }, true),
	Entry("not without what all are given", func(s *scenario.Spec) { s.Given = nil }, false),
	Entry("nor with an external system", func(s *scenario.Spec) { s.Externals = []scenario.External{{Name: "vault"}} }, false),
	Entry("nor with a command", func(s *scenario.Spec) { s.Steps = []scenario.Step{{Exec: &scenario.Exec{}}} }, false),
	Entry("nor if days pass", func(s *scenario.Spec) { s.Steps = []scenario.Step{{PassTime: &scenario.PassTime{}}} }, false))
