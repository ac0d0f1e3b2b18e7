package harness_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconverge/reconverge/harness/scenario"
)

var _ = Describe("after a long wait in virtual time", func() {
	isRecent := func(at metav1.Time) bool { return time.Since(at.Time) >= 0 && time.Since(at.Time) < time.Minute }

	It("an object is as old as the controller's clock says, however it is read", func() {
		controlling(func(p pass) (time.Duration, error) {
			made := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "made", Finalizers: []string{"example.com/hold"}}}
			if p.config.Data["state"] != "" || p.GetClient().Create(p, made) != nil || p.GetClient().Delete(p, made.DeepCopy()) != nil {
				return 0, nil
			}
			right := isRecent(p.config.CreationTimestamp) && isRecent(made.CreationTimestamp)

			typed, untyped, bare := &corev1.SecretList{}, &unstructured.UnstructuredList{}, &metav1.PartialObjectMetadataList{}
			untyped.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
			bare.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
			for _, list := range []client.ObjectList{typed, untyped, bare} {
				if err := p.GetAPIReader().List(p, list, client.InNamespace("default")); err != nil {
					return 0, err
				}
			}
			watched := untyped.Items[0].DeepCopy()
			if err := p.GetCache().Get(p, client.ObjectKeyFromObject(made), watched); err != nil {
				return 0, err
			}
			for _, obj := range []client.Object{&typed.Items[0], &untyped.Items[0], &bare.Items[0], watched} {
				right = right && isRecent(obj.GetCreationTimestamp()) && isRecent(*obj.GetDeletionTimestamp())
			}
			return 0, p.set("state", map[bool]string{true: "ready", false: "wrong"}[right])
		}).Run(GinkgoT(), endsReady(wait(24*time.Hour), apply(app)))
	})

	It("a command has real time to end in", func() {
		controlling(setsReady).Run(GinkgoT(), endsReady(apply(app), scenario.Step{Exec: &scenario.Exec{Command: []string{"sleep", "1"}}}))
	})
})
