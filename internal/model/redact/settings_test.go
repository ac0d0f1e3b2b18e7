package redact_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/redact"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

var _ = Describe("The settings of an install", func() {
	It("are secret in a container if their name or their form says so", func() {
		values := redact.Values{}
		values.LearnContainers(testobj.Parse(`{kind: Deployment, spec: {template: {spec: {containers: [{
  args: [--api-key, key-one1, --token=key-two2, --secret-name, the-name, --api=shop.test/v1alpha1, --tls-key=/tls/tls.key],
  env: [{name: DB, value: "postgres://app:key-three3@db/shop"}, {name: SEED, value: 9f86d081884c7d659a2f}, {name: RELATED_IMAGE, value: "db@sha256:9f86d081884c7d659a2e"}]}]}}}}`))
		Expect(values).To(HaveLen(4))
		Expect(values).To(And(HaveKey("key-one1"), HaveKey("key-two2"), HaveKey("key-three3"), HaveKey("9f86d081884c7d659a2f")))
	})

	It("are all secret if they come from --set", func() {
		settings := map[string]any{"region": "north-7", "auth": map[string]any{"password": int64(81726354)}}
		inFile, set := redact.Values{}, redact.Values{}
		inFile.LearnSettings(settings, false, "")
		set.LearnSettings(settings, true, "")
		Expect(inFile).To(And(HaveKey("81726354"), Not(HaveKey("north-7"))))
		Expect(set).To(And(HaveKey("81726354"), HaveKey("north-7")))
	})

	DescribeTable("are masked although the chart renders them", func(values string, all bool, logged, shown string) {
		learnt, masker := redact.Values{}, &redact.Masker{}
		settings := testobj.Parse("{kind: X, v: {" + values + "}}").Object["v"].(map[string]any)
		learnt.LearnSettings(settings, all, "# fast or safe")
		masker.Add(learnt)
		masker.Input(testobj.Parse(`{kind: ConfigMap, metadata: {name: shop}, data: {x: "` + logged + `"}}`))
		Expect(masker.Text(logged)).To(Equal(shown))
	},
		Entry("a licence", "licence: goldenpartner", true, "goldenpartner", "[redacted]"),
		Entry("words under any key of --set", "customer: blue-horse", true, "blue-horse", "[redacted]"),
		Entry("but not one of the chart's choices", "mode: fast", true, "fast", "fast"),
		Entry("nor the name of an object", "app: shop", true, "shop", "shop"),
		Entry("a webhook", "hook: 'https://chat.test/in/abc'", false, "https://chat.test/in/abc", "[redacted]"),
		Entry("a URL's path", "to: 'https://a.test/my-own-topic'", false,
			"https://a.test/my-own-topic", "https://a.test[redacted]"),
		Entry("a part of it", "to: 'https://a.test/services/TqZxWvRk'", false,
			"services TqZxWvRk", "services [redacted]"),
		Entry("random letters", "seed: qWzXkRvBnMpLtYhG", false, "qWzXkRvBnMpLtYhG", "[redacted]"),
		Entry("a block of credentials", "credentials: {shop: blue-horse}", false, "blue-horse", "[redacted]"),
		Entry("a password in a document", `config: "a: b\npassword: blue-horse"`, false, "blue-horse", "[redacted]"),
	)
})
