package state_test

import (
	"bytes"
	"compress/gzip"
	"crypto/ed25519"
	cryptorand "crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

func secretWith(value string) state.State {
	return cluster(fmt.Sprintf("{kind: Secret, metadata: {name: s}, data: {k.cfg: %q}}", base64.StdEncoding.EncodeToString([]byte(value))))
}

func configWith(value string) state.State {
	return cluster(fmt.Sprintf("{kind: ConfigMap, metadata: {name: c}, data: {k.cfg: %q}}", value))
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	w.ModTime = time.Unix(runs.Add(1), 0)
	Expect(w.Write([]byte(text))).To(Equal(len(text)))
	Expect(w.Close()).To(Succeed())
	return packed.String()
}

func certificateFor(host string) string {
	public, private, err := ed25519.GenerateKey(nil)
	Expect(err).NotTo(HaveOccurred())
	issued := time.Date(2026, 1, 1, 10, 0, int(runs.Add(1)%10), 0, time.UTC)
	template := &x509.Certificate{DNSNames: []string{host}, NotBefore: issued, NotAfter: issued.AddDate(1, 0, 0)}
	der, err := x509.CreateCertificate(cryptorand.Reader, template, template, public, private)
	Expect(err).NotTo(HaveOccurred())
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

var _ = Describe("A value is compared by its parts:", func() {
	filled := func(form string) func(string) string {
		return func(host string) string { return fmt.Sprintf(form, host, cryptorand.Text()) }
	}

	DescribeTable("a random one does not hide a stale one in", func(value func(host string) string, path string) {
		noise := state.Noise{}.Learn(secretWith(value("new")), secretWith(value("new")), nothing)
		Expect(noise.Diff(secretWith(value("new")), secretWith(value("new")))).To(BeEmpty())
		Expect(noise.Diff(secretWith(value("new")), secretWith(value("old")))).To(ConsistOf(And(
			HaveField("Field", "data.k.cfg"+path), HaveField("Whole()", "data.k.cfg"), HaveField("Got", "old"))))
	},
		Entry("JSON", filled(`{"db": {"host": %q, "password": %q}}`), "[json].db.host"),
		Entry("YAML", filled("db:\n  host: %s\n  password: %s\n"), "[yaml].db.host"),
		Entry("several YAML documents", filled("host: %s\n---\npassword: %s\n"), "[yaml][0].host"),
		Entry("a list of maps", filled("users:\n- {role: %s, key: %s}\n- {role: other, key: M}\n"), "[yaml].users[0].role"),
		Entry("lines of key=value", filled("# Made.\r\n[db]\r\nhost = %s\r\npassword=%s\r\n"), "[text].db.host"),
		Entry("one line of them", filled("host=%s password=%s"), "[text].host"),
		Entry("a URL with a password", filled("postgres://app:/%[2]s@%[1]s/shop"), "[url].host"),
		Entry("YAML in JSON", filled(`{"inner": "host: %s\npassword: %s"}`), "[json].inner[yaml].host"),
		Entry("gzip", func(host string) string { return gzipped(filled("host: %s\npassword: %s\n")(host)) }, "[gzip][yaml].host"),
		Entry("a certificate", certificateFor, "[pem].block1.dnsNames[0]"),
	)

	DescribeTable("no path shows a secret value that is", func(form string) {
		const one, other = "hunter2Xq9zK4mW", "Zr8vB3nY7tQ2pL"
		differences := state.Noise{}.Diff(secretWith(fmt.Sprintf(form, one)), secretWith(fmt.Sprintf(form, other)))
		Expect(differences).To(And(Not(BeEmpty()), HaveEach(HaveField("Field", Not(MatchRegexp("hunter|Zr8v|alice"))))))
	},
		Entry("a key", "tokens: {%s: admin}"),
		Entry("the name of an item", "users: [{name: alice, password: %s}]"),
		Entry("a password with = in it", "%s=x"),
		Entry("one in base64", "%s==\n"),
	)

	It("shows a change of nothing but a comment in the whole value", func() {
		Expect(state.Noise{}.Diff(configWith("a: 1 # new"), configWith("a: 1 # old"))).To(ConsistOf(HaveField("Field", "data.k.cfg")))
	})

	It("takes another order of members, or another time of packing, for noise", func() {
		Expect(state.Noise{}.Diff(configWith(`{"a":1,"b":2}`), configWith(`{"b":2,"a":1}`))).To(BeEmpty())
		Expect(state.Noise{}.Diff(secretWith(gzipped("a: 1")), secretWith(gzipped("a: 1")))).To(BeEmpty())
	})

	It("takes a value for random that its random part has made unreadable", func() {
		noise := state.Noise{}.Learn(secretWith("password: x1"), secretWith("password: x2"), nothing)
		Expect(noise.Diff(secretWith("password: x1"), secretWith("password: *x3"))).To(BeEmpty())
	})

	It("lets an ignore of the value cover its parts", func() {
		noise := state.Noise{}.Ignoring([]scenario.Ignore{{Field: "data.k.cfg"}})
		Expect(noise.Diff(configWith("a: 1"), configWith("a: 2"))).To(BeEmpty())
	})

	It("finds a difference between any two texts that are no rearrangement of each other", func() {
		random := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))
		pieces := []string{"a", "b", ": ", "=", "\n", "- ", "{", "}", "[", "]", `"`, ",", " ", "#", "null", "---\n", "&x ", "*x"}
		text := func() (s string) {
			for range 1 + random.IntN(8) {
				s += pieces[random.IntN(len(pieces))]
			}
			return s
		}
		for range 2000 {
			a, b := text(), text()
			Expect(state.Noise{}.Compare(configWith(a), configWith(a))).To(BeEmpty())
			if len(a) != len(b) {
				Expect(state.Noise{}.Compare(configWith(a), configWith(b))).NotTo(BeEmpty(), "%q and %q", a, b)
			}
		}
	})
})
