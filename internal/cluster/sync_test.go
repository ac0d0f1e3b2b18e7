package cluster_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

var _ = Describe("Sync", func() {
	lag := func() { time.Sleep(5 * time.Millisecond) }

	It("leaves the mirror equal to the server, and subscribers with every version, after any writes", func() {
		changes := history(lag)
		client := direct.Resource(configMaps).Namespace("default")
		random := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))
		for step := range 150 {
			name := "c" + strconv.Itoa(random.IntN(3))
			obj, err := client.Get(ctx, name, metav1.GetOptions{})
			switch action := random.IntN(5); {
			case err != nil:
				obj = configMap(name)
				obj.SetFinalizers([]string{"example.com/hold"}[:random.IntN(2)])
				tell(client.Create(ctx, obj, metav1.CreateOptions{}))
			case action < 2:
				Expect(client.Delete(ctx, name, metav1.DeleteOptions{})).To(Succeed())
				c.Mirror.Wrote(object.KeyOf(obj), 0)
			case action == 2: // Nothing, or the last finalizer.
				obj.SetFinalizers(nil)
				tell(client.Update(ctx, obj, metav1.UpdateOptions{}))
			default:
				obj.SetLabels(map[string]string{"step": strconv.Itoa(step)})
				tell(client.Update(ctx, obj, metav1.UpdateOptions{}))
			}
			if random.IntN(2) == 0 {
				continue
			}

			mirrored, replayed := synced(), map[string]*unstructured.Unstructured{}
			var revision uint64
			for _, change := range changes() {
				Expect(change.Revision).To(BeNumerically(">", revision))
				Expect(change.Old).To(BeIdenticalTo(replayed[change.Key().Path()]), "a version was skipped")
				if revision, replayed[change.Key().Path()] = change.Revision, change.New; change.New == nil {
					delete(replayed, change.Key().Path())
				}
			}
			stored := map[string]*unstructured.Unstructured{}
			for _, item := range must(client.List(ctx, metav1.ListOptions{})).Items {
				item.SetManagedFields(nil)
				stored[object.KeyOf(&item).Path()] = &item
			}
			Expect(mirrored).To(Equal(stored), "at step %d", step)
			Expect(replayed).To(Equal(stored), "at step %d", step)
		}
	})

	It("finds everything after an empty key", func() {
		history(lag)
		for i := range 10 {
			must(direct.Resource(configMaps).Namespace("default").Create(ctx, configMap("c"+strconv.Itoa(i)), metav1.CreateOptions{}))
		}
		c.Mirror.Wrote(object.Key{}, 0)
		Expect(synced()).To(HaveLen(10))
	})

	It("does not wait for what never comes", func() {
		c.Mirror.Wrote(object.Key{Kind: "ConfigMap"}, math.MaxInt64)
		c.Mirror.Wrote(object.Key{Kind: "Event"}, math.MaxInt64)
		c.Mirror.Wrote(object.Key{Group: "authentication.k8s.io", Kind: "TokenReview"}, 0)
		c.Mirror.Wrote(object.Key{Kind: "Nothing"}, 1)
		Expect(synced()).To(BeEmpty())
	})

	It("shows Leases and changed inventory, but not Events or the server's own objects", func() {
		mustApply(`{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: leader}}`)
		mustApply(`{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {a: b}}}`)
		mustApply(`{apiVersion: v1, kind: Event, metadata: {name: e}, involvedObject: {namespace: default}}`)
		mustApply(`{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {ports: [{port: 80}]}}`)
		c.Mirror.Wrote(object.Key{}, 0)
		Expect(synced()).To(SatisfyAll(HaveLen(3), HaveKey("Lease/default/leader"), HaveKey("Namespace/default"), HaveKey("Service/default/s")))
	})
})
