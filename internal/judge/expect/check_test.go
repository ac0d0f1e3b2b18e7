package expect_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/reconverge/reconverge/internal/judge/expect"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

func obj(text string) *unstructured.Unstructured {
	GinkgoHelper()
	o := &unstructured.Unstructured{}
	Expect(yaml.Unmarshal([]byte(text), &o.Object)).To(Succeed())
	return o
}

func expectation(text string) (e scenario.Expectation) {
	GinkgoHelper()
	Expect(yaml.UnmarshalStrict([]byte("{"+text+"}"), &e)).To(Succeed())
	return e
}

func show(m *expect.Miss) string {
	if m == nil {
		return ""
	}
	return fmt.Sprintf("%s|%s|%s|%s", m.Object, m.Field, m.Want, m.Got)
}

func cluster() []*unstructured.Unstructured {
	return []*unstructured.Unstructured{
		obj(`{apiVersion: x.io/v1, kind: W, metadata: {name: b, namespace: default, generation: 3},
			status: {observedGeneration: 2, conditions: [{type: Ready, status: "True"}, {type: Own, status: "True", observedGeneration: 3}]}}`),
		obj(`{apiVersion: x.io/v1, kind: W, metadata: {name: a, namespace: default, generation: 2, labels: {x.io/l: v}},
			spec: {size: 3, big: 9007199254740993, list: [{k: 1, other: 2}, {k: 2}]},
			status: {conditions: [{type: Failed, status: "False", reason: Fine}, {type: Ready, status: "True", observedGeneration: 2}]}}`),
		// The token is hunter2.
		obj(`{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: default}, data: {token: aHVudGVyMg==}}`),
	}
}

const (
	a      = "object: {kind: W, name: a}, "
	b      = "object: {kind: W, name: b}, "
	secret = "object: {kind: Secret, name: s}, "
)

var _ = DescribeTable("Check", func(text, want string) {
	objects := cluster()
	Expect(show(expect.Check(expectation(text), objects))).To(Equal(want))
	Expect(objects).To(Equal(cluster()))
},
	EntryDescription("%[1]s"),
	Entry(nil, a, ""),
	Entry(nil, "object: {kind: W.x.io, namespace: t, name: a}", "W t/a||present|absent"),
	Entry(nil, "object: {kind: W}, absent: true", "W default/a||absent|present"),
	Entry(nil, "object: {kind: V}, absent: true", ""),
	Entry(nil, "object: {kind: W}, count: 2", ""),
	Entry(nil, "object: {kind: V}, count: 0", ""),
	Entry(nil, "object: {kind: W}, count: 1", "W||exactly 1|2"),

	Entry(nil, a+"condition: {type: Ready}", ""),
	Entry(nil, a+"condition: {type: Failed, status: 'False', reason: Fine}", ""),
	Entry(nil, a+"condition: {type: Failed}", "W default/a|status.conditions[Failed]|Failed=True|Failed=False (Fine)"),
	Entry(nil, a+"condition: {type: Ready, reason: R}", "W default/a|status.conditions[Ready]|Ready=True (R)|Ready=True"),
	Entry(nil, a+"condition: {type: X}", "W default/a|status.conditions[X]|X=True|Failed=False (Fine), Ready=True"),
	Entry(nil, b+"condition: {type: Own}", ""),
	Entry(nil, "object: {kind: W}, condition: {type: Ready}",
		"W default/b|status.conditions[Ready]|Ready=True|Ready=True, stale: observedGeneration 2 is behind generation 3"),
	Entry(nil, "object: {kind: W}, condition: {type: Failed}, absent: true", ""),
	Entry(nil, "object: {kind: W}, condition: {type: Own}, absent: true", "W default/b|status.conditions[Own]|not Own=True|Own=True"),

	Entry(nil, a+"fields: {spec: {size: 3.0, list: [{k: 1}, {}], gone: null, none: []}, no_such: {x: null}}", ""),
	Entry(nil, a+"fields: {spec: {size: '3'}}", `W default/a|spec.size|"3"|3`),
	Entry(nil, a+"fields: {spec: {size: null}}", "W default/a|spec.size|absent|3"),
	Entry(nil, a+"fields: {spec: {big: 9007199254740992}}", "W default/a|spec.big|9007199254740992|9007199254740993"),
	Entry(nil, a+"fields: {spec: {list: [{k: 1}]}}", "W default/a|spec.list|a list of 1|a list of 2"),
	Entry(nil, a+"fields: {spec: {list: [{k: 1}, {k: 1}]}}", "W default/a|spec.list[1].k|1|2"),
	Entry(nil, a+"fields: {spec: 1}", "W default/a|spec|1|a map"),
	Entry(nil, b+"fields: {spec: {size: 1}}", "W default/b|spec.size|1|absent"),
	Entry(nil, a+"fields: {metadata: {labels: {x.io/l: w}}}", `W default/a|metadata.labels.x.io/l|"w"|"v"`),

	Entry(nil, a+`cel: "self.spec.size > 2.5 && self.?spec.?x.orValue('A').lowerAscii() == 'a' && [2, 1].sort()[0] == 1"`, ""),
	Entry(nil, a+`cel: "objects.exists(o, o.?stringData.?token.orValue('') == 'hunter2')"`, ""),
	Entry(nil, a+"cel: self.spec.size == 4", "W default/a||self.spec.size == 4|false"),
	Entry(nil, a+"cel: self.spec.sise == 4", "W default/a||self.spec.sise == 4|an error: no such key: sise"),
	Entry(nil, a+"cel: self.spec.size", "W default/a||self.spec.size|an error: the result is not true or false"),
	Entry(nil, b+"cel: self.spec.size == 3, absent: true", ""),
	Entry(nil, a+"cel: self.spec.size / 0 == 1, absent: true", "W default/a||self.spec.size / 0 == 1|an error: division by zero"),

	Entry(nil, secret+`fields: {stringData: {token: hunter2}}, cel: "self.stringData.token == 'hunter2'"`, ""),
	Entry(nil, secret+"fields: {stringData: {token: other}}", "Secret default/s|stringData.token|the given value|another value"),
	Entry(nil, secret+"fields: {data: {token: null}}", "Secret default/s|data.token|absent|a value"),
	Entry(nil, secret+"fields: {stringData: {token: hunter2}}, absent: true", "Secret default/s|stringData.token|not the given value|that value"),
	Entry(nil, secret+`cel: "self.stringData.token == 'other'"`, "Secret default/s||its CEL rule|false"),
	Entry(nil, secret+`cel: "self.data[self.stringData.token] == ''"`,
		"Secret default/s||its CEL rule|an error that is not shown, as it may quote a Secret"),
)

var _ = Describe("Check", func() {
	It("takes fields built in Go", func() {
		e := expectation(a)
		e.Fields = map[string]any{"spec": map[string]int{"size": 3}}
		Expect(expect.Check(e, cluster())).To(BeNil())
	})

	It("stops an expression at the cost limit", func() {
		e := expectation(a + `cel: "lists.range(100).all(i, lists.range(100000).size() > 0)"`)
		Expect(show(expect.Check(e, cluster()))).To(HaveSuffix("cost limit exceeded"))
	})
})

var _ = DescribeTable("CheckDocument", func(text string, document any, found bool, want string) {
	Expect(show(expect.CheckDocument(expectation("external: {name: db, path: /}, "+text), document, found))).To(Equal(want))
},
	Entry("found", "", nil, true, ""),
	Entry("not found", "", nil, false, "External db||present|absent"),
	Entry("absent", "absent: true", nil, false, ""),
	Entry("not absent", "absent: true", "text", true, "External db||absent|present"),
	Entry("a number by value", "fields: {size: 3}", map[string]any{"size": 3.0}, true, ""),
	Entry("a list for a map", "fields: {size: 3}", []any{}, true, "External db||a map|a list of 0"),
	Entry("CEL on a list", `cel: "self[0] == 3"`, []any{3.0}, true, ""),
)
