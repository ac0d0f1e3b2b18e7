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
		inFile.LearnSettings("", settings, false)
		set.LearnSettings("", settings, true)
		Expect(inFile).To(And(HaveKey("81726354"), Not(HaveKey("north-7"))))
		Expect(set).To(And(HaveKey("81726354"), HaveKey("north-7")))
	})
})
