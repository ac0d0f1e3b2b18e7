package redact_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/redact"
)

var _ = It("A password in a Secret's gzip is masked", func() {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	Expect(fmt.Fprint(writer, "[db]\npassword=Gen7Q2ZK4\nhost=db\n")).Error().NotTo(HaveOccurred())
	Expect(writer.Close()).To(Succeed())
	values, masker := redact.Values{}, &redact.Masker{}
	values.LearnData(map[string]any{"data": map[string]any{"conf": base64.StdEncoding.EncodeToString(packed.Bytes())}})
	masker.Add(values)
	Expect(masker.Text("logging in with Gen7Q2ZK4")).To(Equal("logging in with [redacted]"))
})

var _ = It("The name of a setting in a Secret stays, at the end of a path too", func() {
	values, masker := redact.Values{}, &redact.Masker{}
	values.LearnData(map[string]any{"stringData": map[string]any{"conf": "honor_labels: false\ntarget_label: instance\n"}})
	masker.Add(values)
	Expect(masker.Text("data.conf[yaml].target_label")).To(Equal("data.conf[yaml].target_label"))
	Expect(masker.Text("read target_label: instance")).To(Equal("read [redacted]"))
})
