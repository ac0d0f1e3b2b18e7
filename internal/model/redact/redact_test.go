package redact_test

import (
	"cmp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/redact"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

var _ = DescribeTable("Masking", func(text, want string) {
	values := redact.Values{}
	values.Learn(testobj.Parse(`{kind: Secret, data: {a: aHVudGVyMg==}, stringData: {b: "hunter2-long", c: "one\"line\nanother line", d: "no"}}`))
	values.Learn(testobj.Parse(`{kind: ConfigMap, data: {a: cHVibGlj}}`))
	var m redact.Masker
	m.Add(values)
	Expect(m.Text(text)).To(Equal(want))
},
	Entry("the plain value", "got hunter2.", "got [redacted]."),
	Entry("its base64", "aHVudGVyMg==", "[redacted]"),
	Entry("its bytes as Go prints them", "[104 117 110 116 101 114 50]", "[[redacted]]"),
	Entry("a value that begins with another", "hunter2-long", "[redacted]"),
	Entry("a value quoted in JSON", `"one\"line\nanother line"`, `"[redacted]"`),
	Entry("one line of a value", "another line", "[redacted]"),
	Entry("leaves a value that is too short to hide", "no", "no"),
	Entry("leaves what is not in a Secret", "public", "public"),
)

var _ = DescribeTable("A Secret's value", func(entry, other, text, want string) {
	var m redact.Masker
	m.Input(testobj.Parse(`{kind: Secret, metadata: {name: db}, stringData: {` + entry + `}}`))
	m.Input(testobj.Parse(other))
	Expect(m.Text(text)).To(Equal(cmp.Or(want, text)))
},
	Entry("is none if it is a word of a kind", "type: redis", "{kind: RedisCluster}", "redis-0 of redis is down", ""),
	Entry("is none if it is a word of a name", "password: postgres", "{kind: Widget, metadata: {name: postgres-main}}", "postgres-main", ""),
	Entry("is none if it is an object's key", "owner: demo/main", "{kind: Widget, metadata: {namespace: demo, name: main}}", "Widget demo/main", ""),
	Entry("is none if it is the key of an object that names no namespace", "owner: default/main", "{kind: Widget, metadata: {name: main}}", "Widget default/main", ""),
	Entry("is none if it is a word of a spec", "engine: mariadb", "{kind: Widget, spec: {image: 'mariadb:11'}}", "pulling mariadb", ""),
	Entry("is none if it is a setting", `port: "5432", debug: "true"`, "{kind: Widget}", "5432 true", ""),
	Entry("is one if no other input has it", "type: redis", "{kind: Widget}", "a redis", "a [redacted]"),
	Entry("is one if it is a password, though a spec has it", "password: swordfish", "{kind: Widget, spec: {x: swordfish}}", "swordfish", "[redacted]"),
	Entry("is one if it looks random, though a label has it", "k: x7Kq2mPz9", "{kind: Widget, metadata: {labels: {a: x7Kq2mPz9}}}", "x7Kq2mPz9", "[redacted]"),
	Entry("is not sought inside longer words", "password: pass", "{kind: Widget}", "pass passed", "[redacted] passed"),
	Entry("may be in a Docker configuration", `c: '{"auths": {"r": {"auth": "bWU6aHVudGVyMg=="}}}'`, "{kind: Widget}", "hunter2", "[redacted]"),
	Entry("may be in a connection string", "dsn: host=db password=hunter2 sslmode=off", "{kind: Widget}", "hunter2", "[redacted]"),
	Entry("may be in a file of variables", `env: "A=1\nexport TOKEN='hunter2'"`, "{kind: Widget}", "hunter2", "[redacted]"),
	Entry("may follow a scheme", "header: Bearer hunter2", "{kind: Widget}", "hunter2", "[redacted]"),
)

var _ = DescribeTable("A variable", func(name, value, text, want string) {
	values := redact.Values{}
	values.LearnVariable(name, value)
	var m redact.Masker
	m.Add(values)
	m.Command([]string{"./manager", "--namespace=shop-system", "--password", "swordfish"})
	Expect(m.Text(text)).To(Equal(cmp.Or(want, text)))
},
	Entry("is secret, whatever its name", "X", "hunter2", "X is hunter2", "X is [redacted]"),
	Entry("is not, if it is a setting", "TIMEOUT", "1m30s", "1m30s", ""),
	Entry("is, if a number is a credential", "PIN", "123456", "123456", "[redacted]"),
	Entry("is not, if the command has the word", "NAMESPACE", "shop-system", "shop-system/a", ""),
	Entry("is, if the command has it as a password", "X", "swordfish", "swordfish", "[redacted]"),
	Entry("is, around a placeholder", "URL", "http://me:hunter2@127.0.0.1:{port}", "me:hunter2", "me:[redacted]"),
)

var _ = It("A long text is cut after it is masked, and keeps its end", func() {
	token := strings.Repeat("x7Kq2mPz9", 40)
	values := redact.Values{}
	values.LearnVariable("TOKEN", token)
	var m redact.Masker
	m.Add(values)
	Expect(redact.Clean(&m, result.Difference{Want: "a " + token, Got: strings.Repeat("é", 1000) + " end"})).To(And(
		HaveField("Want", "a [redacted]"), HaveField("Got", MatchRegexp(`^é{180}…é{55} end$`))))
})
