package chaos_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/reconverge/reconverge/chaos"
)

func TestChaos(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "chaos")
}

func parse(text string) (fault chaos.Fault) {
	GinkgoHelper()
	Expect(yaml.UnmarshalStrict([]byte("{"+text+"}"), &fault)).To(Succeed())
	return fault
}

var _ = DescribeTable("a valid fault reads as a phrase", func(text, phrase string) {
	Expect(parse(text).Validate()).To(Succeed())
	Expect(parse(text).String()).To(Equal(phrase))
},
	Entry(nil, "type: error, match: {verb: update, kind: Widget, subresource: status, nth: 2}", "500 on update of Widget/status, 2nd time"),
	Entry(nil, "type: error, status: 409, match: {kind: Secret, namespace: a, name: b, subresource: none, times: 3, nth: 11}", "409 on request of Secret a/b, 3 times from the 11th"),
	Entry(nil, "type: delay, delay: 2s, match: {namespace: a, always: true}", "2s delay of request in a, every time"),
	Entry(nil, "type: killAfter, match: {nth: 23}", "kill after write, 23rd time"),
	Entry(nil, "type: lostReply, match: {external: idp, method: POST, path: /users}", "lost reply to POST /users to idp"),
	Entry(nil, "type: lookup, match: {kind: Widget.example.com, from: handler}", "500 on lookup of Widget.example.com from a handler"),
	Entry(nil, "type: outage", "outage of the API server"),
	Entry(nil, "type: outage, match: {external: idp}", "outage of idp"),
	Entry(nil, "type: relist, match: {kind: Secret}", "forced relist of Secret"),
	Entry(nil, "type: holdWatch", "held watch of every kind"),
)

var _ = DescribeTable("a fault that could not do what it says is refused", func(text, complaint string) {
	Expect(parse(text).Validate()).To(MatchError(ContainSubstring(complaint)))
},
	Entry(nil, "type: eror", "not one of error, delay"),
	Entry(nil, "type: error, status: 200", "400 to 599"),
	Entry(nil, "type: cut, status: 500", "status applies"),
	Entry(nil, "type: delay", "needs a delay"),
	Entry(nil, "type: error, delay: 1s", "delay applies"),
	Entry(nil, "type: error, match: {verb: POST}", "match.verb"),
	Entry(nil, "type: error, match: {kind: secrets}", "match.kind"),
	Entry(nil, "type: error, match: {nth: -1}", "count from 1"),
	Entry(nil, "type: error, match: {always: true, times: 2}", "exclude"),
	Entry(nil, "type: error, match: {path: /users}", "need match.external"),
	Entry(nil, "type: error, match: {external: idp, kind: Secret}", "no kind"),
	Entry(nil, "type: error, match: {external: idp, method: post}", "capitals"),
	Entry(nil, "type: error, match: {from: handler}", "lookup faults"),
	Entry(nil, "type: lookup, match: {verb: update}", "a get or a list"),
	Entry(nil, "type: outage, match: {kind: Secret}", "only match.external"),
	Entry(nil, "type: holdWatch, match: {kind: Secret, name: a}", "only match.kind"),
	Entry(nil, "type: webhookDown, match: {kind: Secret}", "no match"),
)
