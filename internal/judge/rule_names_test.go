package judge_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/rule"
)

var _ = It("The rules that users can switch are those of the judge", func() {
	Expect(rule.Names()).To(ConsistOf(judge.RuleNames()), "run: make generate")
})
