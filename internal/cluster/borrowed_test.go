package cluster_test

import (
	"context"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/cluster/apply"
	"github.com/reconverge/reconverge/internal/model/object"
)

var borrowed = cluster.Site{Full: true, Borrowed: true}

// tapped reports a controller's write as the tap would.
func tapped(on *cluster.Cluster, result *unstructured.Unstructured) {
	on.Mirror.Wrote(object.KeyOf(result), must(strconv.ParseUint(result.GetResourceVersion(), 10, 64)))
}

func borrowedSpecs(s *stock) {
	var other, subject writer
	BeforeEach(func() { other, subject = s.as("other"), s.as("subject") })
	theirs := func(obj *unstructured.Unstructured) *unstructured.Unstructured {
		created := other.create(obj)
		DeferCleanup(other.delete, created)
		return created
	}

	It("shows and removes only what the run created", func() {
		edited, deleted := theirs(configMap("edited")), other.create(configMap("deleted"))
		pool, on := s.open(borrowed)
		told := heard(on)
		applyOn(on, configMap("applied"), core("Secret", "team", "applied"), deployment("default", "web"))
		subject.create(ownedBy(configMap("owned"), subject.get(configMap("applied"))))
		subject.create(core("Secret", "team", "inside"))
		created := subject.create(core("Secret", "default", "tapped"))
		tapped(on, created)
		Expect(on.Mirror.Sync(ctx)).To(Succeed()) // The watch is quicker than the reply.
		on.Mirror.Created(object.KeyOf(created), created.GetUID())
		tapped(on, subject.patch(created, `{"metadata":{"finalizers":["example.com/subject"]}}`))

		edited = other.patch(edited, `{"data":{"a":"b"}}`)
		other.delete(deleted)
		kept := []*unstructured.Unstructured{edited, theirs(configMap("new")),
			theirs(parse(`{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {namespace: default, name: lease}}`)),
			theirs(parse(`{apiVersion: v1, kind: Event, metadata: {namespace: default, name: event}, involvedObject: {namespace: default}}`))}
		Eventually(other.pods, patience).WithArguments("default").Should(HaveLen(2))

		want := []string{"ConfigMap/default/applied", "ConfigMap/default/owned", "Deployment/default/web",
			"Namespace/team", "Secret/default/tapped", "Secret/team/applied", "Secret/team/inside"}
		Expect(on.Mirror.Sync(ctx)).To(Succeed())
		Eventually(on.Mirror.Snapshot, patience).Should(WithTransform(paths, Equal(want)))
		pool.Close() // With the cluster still on loan, as after Ctrl-C.
		Expect(told()).To(HaveLen(len(want)))
		Expect(pool.Leftovers()).To(BeEmpty())
		for _, obj := range kept {
			Expect(other.get(obj)).To(Equal(obj))
		}
		for _, obj := range []*unstructured.Unstructured{deleted, created, configMap("applied"), configMap("owned"), core("Namespace", "", "team")} {
			Expect(other.exists(obj)).To(BeFalse(), obj.GetName())
		}
		Expect(other.pods("default")).To(BeEmpty())
	})

	It("refuses to write to other people's objects, but uses their namespace", func() {
		before := theirs(configMap("before"))
		_, on := s.open(borrowed)
		for _, obj := range []*unstructured.Unstructured{before, theirs(configMap("since"))} {
			Expect(on.Writer.Apply(ctx, configMap(obj.GetName()))).To(MatchError(apply.ErrNotOurs))
			remove, err := on.Writer.Install(ctx, []*unstructured.Unstructured{configMap(obj.GetName())})
			Expect(err).To(MatchError(apply.ErrNotOurs))
			Expect(remove(ctx)).To(Succeed())
			Expect(on.Writer.Patch(ctx, object.KeyOf(obj), types.MergePatchType, []byte(`{"data":{"a":"b"}}`), "")).To(MatchError(apply.ErrNotOurs))
			Expect(on.Writer.Delete(ctx, object.KeyOf(obj), "")).To(MatchError(apply.ErrNotOurs))
			Expect(on.Cleaner.Reset(ctx)).To(Succeed())
			Expect(other.get(obj)).To(Equal(obj))
		}
		namespace := parse(`{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {a: b}}}`)
		applyOn(on, namespace)
		Expect(other.get(namespace).GetLabels()).NotTo(HaveKey("a"))
		Expect(on.Writer.Delete(ctx, object.KeyOf(namespace), "")).To(MatchError(apply.ErrNotOurs))
	})

	It("keeps an object of someone else's that the controller adopted", func() {
		adopted := theirs(configMap("adopted"))
		_, on := s.open(borrowed)
		applyOn(on, configMap("owner"))
		subject.patch(adopted, `{"metadata":{"ownerReferences":[{"apiVersion":"v1","kind":"ConfigMap","name":"owner","uid":%q}]}}`,
			subject.get(configMap("owner")).GetUID())
		Expect(on.Cleaner.Reset(ctx)).To(Succeed())
		Expect(other.get(adopted).GetOwnerReferences()).To(BeEmpty())
	})

	It("waits for someone else's finalizer, and names it", func() {
		_, on := s.open(borrowed)
		applyOn(on, configMap("held"))
		other.patch(configMap("held"), `{"metadata":{"finalizers":["example.com/backup"]}}`)
		limited, cancel := context.WithCancel(ctx)
		defer cancel()
		on.Mirror.Subscribe(func(change object.Change) {
			if change.Latest().GetDeletionTimestamp() != nil {
				time.AfterFunc(time.Second, cancel)
			}
		})
		Expect(on.Cleaner.Reset(limited)).To(MatchError(ContainSubstring("ConfigMap default/held, which waits for example.com/backup")))
		other.patch(configMap("held"), `{"metadata":{"finalizers":null}}`)
		Expect(on.Cleaner.Reset(ctx)).To(Succeed())
	})

	It("takes a deployed controller's ownerless object only on full evidence, and reports the doubtful", func() {
		theirs(parse(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: resident}, data: {a: b}}`))
		pool, on := s.open(borrowed)
		must(on.Writer.Install(ctx, []*unstructured.Unstructured{deployment("system", "operator")}))
		about := func(name, text string) *unstructured.Unstructured {
			return parse(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: %s}, data: {of: %s}}`, name, text)
		}
		applyOn(on, about("input", "nothing"))
		subject.create(about("sure", "input"))
		left := []*unstructured.Unstructured{
			subject.create(about("unrelated", "inputs")), other.create(about("residents", "input")), s.as("passer-by").create(about("strangers", "input")),
		}
		subject.patch(configMap("input"), `{"metadata":{"finalizers":["example.com/subject"]}}`)
		other.patch(configMap("input"), `{"metadata":{"labels":{"a":"b"}}}`)
		Eventually(on.Mirror.Snapshot, patience).Should(WithTransform(paths, ConsistOf("ConfigMap/default/input", "ConfigMap/default/sure")))
		pool.Close()
		Expect(other.exists(configMap("sure"))).To(BeFalse())
		Expect(pool.Leftovers()).To(ConsistOf(HavePrefix("ConfigMap default/residents was left"), HavePrefix("ConfigMap default/unrelated was left")))
		for _, obj := range left {
			other.delete(obj)
		}
	})

	It("uses other people's CRDs as they are, and removes its own unless they use them", func() {
		existing, used, unused := crd("Gadget", "b.example.com"), crd("Gizmo", "b.example.com"), crd("Gimmick", "b.example.com")
		theirs(existing)
		pool, on := s.open(cluster.Site{Borrowed: true}) // Not full, which spares the wait for the garbage collector.
		newer := existing.DeepCopy()
		newer.Object["spec"].(map[string]any)["versions"].([]any)[0].(map[string]any)["name"] = "v2"
		Expect(on.Writer.SetCRDs(ctx, []*unstructured.Unstructured{newer})).To(SatisfyAll(MatchError(apply.ErrNotOurs), MatchError(ContainSubstring("v2"))))
		labelled := existing.DeepCopy()
		labelled.SetLabels(map[string]string{"a": "b"})
		Expect(on.Writer.SetCRDs(ctx, []*unstructured.Unstructured{labelled, used, unused})).To(Succeed())
		gizmo := other.create(parse(`{apiVersion: b.example.com/v1, kind: Gizmo, metadata: {namespace: default, name: g}}`))
		Expect(on.Writer.Delete(ctx, object.KeyOf(used), "")).To(MatchError(apply.ErrNotOurs))

		pool.Close()
		Expect(other.get(existing).GetLabels()).To(BeEmpty())
		Expect(other.exists(unused)).To(BeFalse())
		Expect(other.get(gizmo)).To(Equal(gizmo))
		Expect(pool.Leftovers()).To(ConsistOf("CustomResourceDefinition gizmos.b.example.com was left: other people have objects of its kind"))
		other.delete(used)
	})
}

type sited struct {
	providerFunc
	site cluster.Site
}

func (s sited) Site() cluster.Site { return s.site }

var _ = Describe("A pool of a cluster that cannot be replaced", func() {
	It("fails with the reason, and starts no other", func() {
		var stops []func()
		pool := cluster.NewPool(sited{func(ctx context.Context) (*rest.Config, func(), error) {
			cfg, stop, err := provider.Start(ctx)
			stops = append(stops, stop)
			return cfg, stop, err
		}, borrowed}, 3)
		defer pool.Close()
		on := must(pool.Acquire(ctx))
		applyOn(on, configMap("a"))
		Expect(on.Mirror.Sync(ctx)).To(Succeed())
		stops[0]()
		pool.Release(on)
		for range 2 {
			Expect(pool.Acquire(ctx)).Error().To(MatchError("the cluster no longer answers"))
		}
		Expect(stops).To(HaveLen(1))
		pool.Close()
		Expect(pool.Leftovers()).To(ContainElement(HavePrefix("ConfigMap default/a was left")))
	})
})
