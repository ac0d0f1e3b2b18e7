package key

import (
	"math/rand/v2"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	devportal "github.com/reconverge/reconverge/controller/api/v1alpha1"
	"github.com/reconverge/reconverge/controller/internal/approval"
)

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

type change = func(*world)

// pending returns the world of a key that lacks only a decision, with changes.
func pending(changes ...change) *world {
	w := &world{
		enforcementNamespace: "kuadrant-system",
		key: &devportal.APIKey{
			ObjectMeta: metav1.ObjectMeta{Namespace: "consumer", Name: "key", UID: "this", Generation: 3},
			Spec:       devportal.APIKeySpec{SecretRef: devportal.SecretReference{Name: "value"}},
		},
		product: &devportal.APIProduct{ObjectMeta: metav1.ObjectMeta{Namespace: "store"}},
		value:   &corev1.Secret{Data: map[string][]byte{"api_key": []byte("x")}},
	}
	scheme(`{"authentication":{"a":{"apiKey":{}}}}`)(w)
	for _, c := range changes {
		c(w)
	}
	return w
}

func scheme(json string) change {
	return func(w *world) { w.product.Status.DiscoveredAuthScheme = &runtime.RawExtension{Raw: []byte(json)} }
}

func decided(approved bool) change {
	return func(w *world) {
		w.decisions = append(w.decisions, devportal.APIKeyApproval{Spec: devportal.APIKeyApprovalSpec{Approved: approved}})
	}
}

func expires(at devportal.Timestamp) change { return func(w *world) { w.key.Spec.ExpiresAt = at } }

func automaticMode(w *world) { w.product.Spec.ApprovalMode = devportal.ApprovalAutomatic }

func autoApproved(w *world) {
	a := devportal.APIKeyApproval{ObjectMeta: metav1.ObjectMeta{Namespace: "store"}}
	approval.Bind(&a, w.key)
	w.autoApprovals = append(w.autoApprovals, a)
}

func recreated(w *world) { w.key.UID = "next" }

func requestDeleting(w *world) {
	w.requests = []devportal.APIKeyRequest{{ObjectMeta: metav1.ObjectMeta{Namespace: "store", DeletionTimestamp: &metav1.Time{}}}}
}

// failures are in order of precedence.
var failures = []struct {
	reason string
	cause  change
}{
	{"NameTooLong", func(w *world) { w.key.Name = strings.Repeat("k", 64) }},
	{"NameTooLong", func(w *world) { w.key.Spec.APIProductRef.Name = strings.Repeat("p", 64) }},
	{"InvalidSpec", expires("soon")},
	{"InvalidSpec", func(w *world) { w.key.Spec.PlanTier = strings.Repeat("t", 256<<10) }},
	{"KuadrantNotFound", func(w *world) { w.enforcementNamespace = "" }},
	{"APIProductNotFound", func(w *world) { w.product = nil }},
	{"APIProductDeleting", func(w *world) { w.product.DeletionTimestamp = &metav1.Time{} }},
	{"SecretRefEmpty", func(w *world) { w.key.Spec.SecretRef.Name = "" }},
	{"SecretNotFound", func(w *world) { w.value = nil }},
	{"SecretAPIKeyNotFound", func(w *world) { w.value.Data = nil }},
	{"SecretAPIKeyEmpty", func(w *world) { w.value.Data["api_key"] = nil }},
	{"AuthSchemeNotFound", func(w *world) { w.product.Status.DiscoveredAuthScheme = nil }},
	{"APIKeyAuthSchemeNotFound", scheme(`{"authentication":{"a":{"jwt":{}},"b":7,"c":{"apiKey":[]}}}`)},
	{"APIKeyAuthSchemeInvalid", scheme(`{"authentication":{"a":{"apiKey":{"selector":{"matchLabels":{"a":"b c"}}}}}}`)},
}

var _ = Describe("A key's state", func() {
	It("is Failed for each obstacle alone, whatever was decided", func() {
		for _, f := range failures {
			v := decide(pending(decided(true), f.cause), now)
			Expect(v.state + "/" + v.reason).To(Equal("Failed/" + f.reason))
			Expect(v.wantsRequest() || v.wantsSecret() || v.automatic).To(BeFalse(), f.reason)
		}
	})

	It("names the first of several obstacles", func() {
		random := rand.New(rand.NewPCG(1, 2))
		for range 300 {
			w, want := pending(), "AwaitingApproval"
			for i := len(failures) - 1; i >= 0; i-- {
				if random.IntN(5) == 0 {
					failures[i].cause(w)
					want = failures[i].reason
				}
			}
			Expect(decide(w, now).reason).To(Equal(want))
		}
	})

	DescribeTable("follows the decisions", func(want string, automatic bool, changes ...change) {
		v := decide(pending(changes...), now)
		Expect(v.state + "/" + v.reason).To(Equal(want))
		Expect(v.automatic).To(Equal(automatic))
		Expect(v.wantsRequest()).To(BeTrue())
	},
		Entry("none", "Pending/AwaitingApproval", false),
		Entry("none, past the expiry", "Pending/AwaitingApproval", false, expires("2020-01-01T00:00:00Z")),
		Entry("an approval", "Approved/Approved", false, decided(true)),
		Entry("an approval, then a denial", "Denied/Denied", false, decided(true), decided(false)),
		Entry("a denial, then an approval", "Denied/Denied", false, decided(false), decided(true)),
		Entry("a denial, past the expiry", "Denied/Denied", false, decided(false), expires("2020-01-01T00:00:00Z")),
		Entry("an approval, at the expiry", "Expired/KeyExpired", false, decided(true), expires("2030-01-01T00:00:00Z")),
		Entry("automatic mode", "Approved/Approved", true, automaticMode),
		Entry("automatic mode, past the expiry", "Expired/KeyExpired", true, automaticMode, expires("2020-01-01T00:00:00Z")),
		Entry("automatic mode and a denial", "Denied/Denied", false, automaticMode, autoApproved, decided(false)),
		Entry("automatic mode and a person's approval", "Approved/Approved", false, automaticMode, autoApproved, decided(true)),
		Entry("an automatic approval, now in manual mode", "Approved/Approved", true, autoApproved),
		Entry("an earlier key's automatic approval", "Pending/AwaitingApproval", false, autoApproved, recreated),
		Entry("an approval of a request that is going", "Pending/AwaitingApproval", false, decided(true), requestDeleting),
	)

	It("ends at the expiry, in any form that the server admits", func() {
		v := decide(pending(decided(true), expires("2030-01-01t02:00:00.5+01:00")), now)
		Expect(v.until).To(BeTemporally("==", now.Add(time.Hour+500*time.Millisecond)))
	})
})

var _ = Describe("A key's status", func() {
	then := metav1.NewTime(now)
	had := func(conditionType string) change {
		return func(w *world) {
			w.key.Status.Conditions = append(w.key.Status.Conditions, metav1.Condition{Type: conditionType, Status: metav1.ConditionTrue, LastTransitionTime: then})
		}
	}

	It("holds one state, and leaves foreign conditions alone", func() {
		w := pending(had("Failed"), had("Foreign"), had("Approved"))
		Expect(status(w, decide(w, now)).Conditions).To(HaveExactElements(
			w.key.Status.Conditions[1],
			And(HaveField("Type", "Pending"), HaveField("ObservedGeneration", int64(3))),
		))
	})

	It("keeps the time of transition while only the reason changes", func() {
		w := pending(had("Failed"), func(w *world) { w.value = nil })
		Expect(status(w, decide(w, now)).Conditions).To(HaveExactElements(And(HaveField("Reason", "SecretNotFound"), HaveField("LastTransitionTime", then))))
	})

	It("shows the first API-key rule by name", func() {
		w := pending(scheme(`{"authentication":{"z":{"apiKey":{}},"a":{"jwt":{}},"m":{"apiKey":{},"credentials":{"cookie":{"name":"m"}}}}}`))
		Expect(status(w, decide(w, now)).AuthScheme.Credentials.Cookie.Name).To(Equal("m"))
	})
})
