package redact_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/redact"
)

var _ = It("Replacer masks a passphrase, but not a name that a Secret holds", func() {
	values := redact.Values{}
	values.LearnData(map[string]any{"stringData": map[string]any{"key": "correct-horse-battery-staple", "owner": "redis-operator"}})
	Expect(redact.Replacer(values).Replace("redis-operator got correct-horse-battery-staple")).To(Equal("redis-operator got [redacted]"))
})
