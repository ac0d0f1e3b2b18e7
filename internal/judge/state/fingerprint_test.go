package state_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = DescribeTable("Fingerprints", func(a, b string, equal bool) {
	same := cluster(a).Fingerprint() == cluster(b).Fingerprint()
	Expect(same).To(Equal(equal))
},
	Entry("ignore UIDs and times", thing("uid: "+uid1, `status: {of: `+uid1+`, at: "2026-01-01T10:00:00Z"}`), thing("uid: "+uid2, `status: {of: `+uid2+`, at: "2026-01-01T10:00:07Z"}`), true),
	Entry("see a UID that belongs to nothing", thing("uid: "+uid1, "status: {of: "+uid1+"}"), thing("uid: "+uid2, "status: {of: "+uid1+"}"), false),
	Entry("see a stale generation", thing("generation: 1", "status: {observedGeneration: 1}"), thing("generation: 2", "status: {observedGeneration: 1}"), false),
	Entry("see a message, which a comparison excuses", thing("", "status: {message: x}"), thing("", "status: {message: z}"), false),
	Entry("see a copied revision, likewise", thing("", `status: {secretVersion: "120"}`), thing("", `status: {secretVersion: "170"}`), false),
)
