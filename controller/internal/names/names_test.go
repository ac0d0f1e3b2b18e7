package names

import (
	"math/rand/v2"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
)

var _ = Describe("The names of a key's children", func() {
	It("are those that Kuadrant gives them", func() {
		key := types.NamespacedName{Namespace: "consumer", Name: "demo-key"}
		Expect(Request(key)).To(Equal("consumer-demo-key-cfcc1ec5"))
		Expect(AutoApproval(key)).To(Equal("consumer-demo-key-cfcc1ec5-auto"))
		Expect(Secret(key)).To(Equal("devportal-consumer-demo-key-cfcc1ec5"))
	})

	It("lead back to the key, wherever its dashes are", func() {
		random := rand.New(rand.NewPCG(1, 2))
		name := func() string {
			words := make([]string, 1+random.IntN(4))
			for i := range words {
				words[i] = []string{"a", "b", "a-", "auto", "devportal", "cfcc1ec5"}[random.IntN(6)]
			}
			return strings.Join(words, "-")
		}
		found := func(key types.NamespacedName, ok bool) types.NamespacedName {
			Expect(ok).To(BeTrue())
			return key
		}
		for range 500 {
			key := types.NamespacedName{Namespace: name(), Name: name()}
			Expect(found(KeyOfRequest(Request(key)))).To(Equal(key))
			Expect(found(KeyOfAutoApproval(AutoApproval(key)))).To(Equal(key))
			Expect(found(KeyOfSecret(Secret(key)))).To(Equal(key))
		}
	})

	DescribeTable("are told from other names", func(name string) {
		for _, parse := range []func(string) (types.NamespacedName, bool){KeyOfRequest, KeyOfAutoApproval, KeyOfSecret} {
			_, ok := parse(name)
			Expect(ok).To(BeFalse())
		}
	},
		Entry("empty", ""),
		Entry("a dash", "-"),
		Entry("a bare prefix", "devportal-"),
		Entry("the wrong hash", "consumer-demo-key-00000000"),
		Entry("a megabyte of dashes", strings.Repeat("-", 1<<20)),
	)
})
