package cluster_test

import (
	"fmt"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/model/object"
)

const claim = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: claim},
	spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`

// deletion is a family of ConfigMaps, of which "a" is deleted. Each is written
// "name owner...". An owner with ! is blocked by the dependent, one with ? has
// the wrong uid, and a name with * has a finalizer that nobody removes.
type deletion struct {
	name        string
	propagation metav1.DeletionPropagation
	family      []string
	// left is what remains, as outcome writes it.
	left []string
}

const (
	background = metav1.DeletePropagationBackground
	foreground = metav1.DeletePropagationForeground
	orphan     = metav1.DeletePropagationOrphan
)

var deletions = []deletion{
	{"background", background, []string{"a", "b a", "c b", "x"}, []string{"x"}},
	{"background-held", background, []string{"a", "b* a!", "c b"}, []string{"b terminating hold <a", "c <b"}},
	{"two-owners", background, []string{"a", "x", "b a x"}, []string{"b <x", "x"}},
	{"wrong-uid", background, []string{"a", "x", "b x?"}, []string{"x"}},
	{"foreground", foreground, []string{"a", "b a!", "c b!", "d a"}, nil},
	{"foreground-blocked", foreground, []string{"a", "b a!", "c* b!", "d a"},
		[]string{"a terminating foregroundDeletion", "b terminating foregroundDeletion <a", "c terminating hold <b"}},
	{"foreground-not-blocked", foreground, []string{"a", "b* a"}, []string{"b terminating hold <a"}},
	{"foreground-two-owners", foreground, []string{"a", "x", "b a! x"}, []string{"b <x", "x"}},
	{"orphan", orphan, []string{"a", "x", "b a!", "c b", "d a x"}, []string{"b", "c <b", "d <x", "x"}},
	{"owner-held", background, []string{"a*", "b a"}, []string{"a terminating hold", "b <a"}},
	{"namespace", "", []string{"a", "b a"}, nil},
	{"namespace-held", "", []string{"a*", "b"}, []string{"a terminating hold"}},
}

func (d deletion) create(on *cluster.Cluster) {
	for _, member := range d.family {
		words := strings.Fields(member)
		obj := configMap(strings.TrimSuffix(words[0], "*"))
		obj.SetNamespace(d.name)
		if strings.HasSuffix(words[0], "*") {
			obj.SetFinalizers([]string{"example.com/hold"})
		}
		var refs []metav1.OwnerReference
		for _, owner := range words[1:] {
			ref := metav1.OwnerReference{APIVersion: "v1", Kind: "ConfigMap", Name: owner[:1], BlockOwnerDeletion: new(owner[1:] == "!")}
			if owner[1:] == "?" {
				ref.UID = "wrong"
			}
			refs = append(refs, ref)
		}
		obj.SetOwnerReferences(refs)
		Expect(on.Writer.Apply(ctx, obj)).To(Succeed())
	}
}

// delete deletes "a" or, with no propagation, the namespace.
func (d deletion) delete(on *cluster.Cluster) {
	key := object.Key{Kind: "ConfigMap", Namespace: d.name, Name: "a"}
	if d.propagation == "" {
		key = object.Key{Kind: "Namespace", Name: d.name}
	}
	Expect(on.Writer.Delete(ctx, key, d.propagation)).To(Succeed())
}

// outcome describes what is left in each namespace that still exists.
func outcome(on *cluster.Cluster) map[string][]string {
	left := map[string][]string{}
	for _, obj := range on.Mirror.Snapshot() {
		if obj.GetKind() == "Namespace" {
			left[obj.GetName()] = append(left[obj.GetName()], nil...)
			continue
		}
		words := []string{obj.GetName()}
		if obj.GetDeletionTimestamp() != nil {
			words = append(words, "terminating")
		}
		for _, finalizer := range obj.GetFinalizers() {
			words = append(words, filepath.Base(finalizer))
		}
		for _, ref := range obj.GetOwnerReferences() {
			words = append(words, "<"+ref.Name)
		}
		left[obj.GetNamespace()] = append(left[obj.GetNamespace()], strings.Join(words, " "))
	}
	return left
}

var _ = Describe("Collect", func() {
	collectAll := func() map[string][]string {
		for _, d := range deletions {
			d.create(c)
			d.delete(c)
		}
		Expect(c.GC.Collect(ctx)).To(BeTrue())
		return outcome(c)
	}

	It("comes to the expected end in one call", func() {
		want := map[string][]string{}
		for _, d := range deletions {
			want[d.name] = d.left
		}
		delete(want, "namespace")
		Expect(collectAll()).To(Equal(want))
		Expect(c.GC.Collect(ctx)).To(BeFalse())

		for _, obj := range c.Mirror.Snapshot() {
			if strings.Contains(fmt.Sprint(obj.GetFinalizers()), "hold") {
				Expect(c.Writer.Patch(ctx, object.KeyOf(obj), types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), "")).To(Succeed())
			}
		}
		Expect(c.GC.Collect(ctx)).To(BeTrue())
		Expect(outcome(c)).To(SatisfyAll(Not(HaveKey("namespace-held")),
			HaveKeyWithValue("foreground-blocked", BeEmpty()), HaveKeyWithValue("owner-held", BeEmpty())))
	})

	It("comes to the same end as kube-controller-manager", func() {
		binary := controllerManager()
		cfg, stop, err := provider.Start(ctx)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(stop)
		managed := must(cluster.Connect(ctx, cfg))
		DeferCleanup(managed.Close)
		for _, d := range deletions {
			d.create(managed)
		}

		manager := startManager(binary, cfg, "garbage-collector-controller,namespace-controller")

		// It acts on owners while it is still learning of their dependents. Once it has
		// collected a later object, it knows them all.
		for range 2 { // The first may have been in its initial list.
			deletion{name: "default", family: []string{"stray x?"}}.create(managed)
			Expect(managed.Mirror.Sync(ctx)).To(Succeed())
			Eventually(outcome, "3m").WithArguments(managed).ShouldNot(HaveKey("default"), manager.Tail)
		}
		for _, d := range deletions {
			d.delete(managed)
		}
		Eventually(outcome, "3m").WithArguments(managed).Should(Equal(collectAll()), manager.Tail)

		for _, x := range crossings {
			x.create(managed)
		}
		for _, x := range crossings { // One more stray of each kind shows that it has seen them.
			stray := x.member("stray", x.dependentIn)
			stray.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: "none", UID: types.UID(x.name)}})
			Expect(managed.Writer.Apply(ctx, stray)).To(Succeed())
		}
		Expect(managed.Mirror.Sync(ctx)).To(Succeed())
		Eventually(crossingsLeft, "3m").WithArguments(managed).ShouldNot(ContainElement(ContainElement("stray<")), manager.Tail)
		for _, x := range crossings {
			x.delete(managed)
		}
		Eventually(crossingsLeft, "3m").WithArguments(managed).Should(Equal(crossingsWanted()), manager.Tail)
	})

	It("breaks a cycle of owners that wait for each other", func() {
		cycle := deletion{name: "cycle", propagation: foreground, family: []string{"a", "b a!", "a b!"}}
		cycle.create(c)
		cycle.delete(c)
		Expect(c.GC.Collect(ctx)).To(BeTrue())
		Expect(outcome(c)).To(HaveKeyWithValue("cycle", BeEmpty()))
	})

	It("leaves an object whose owner cannot be looked up", func() {
		mustApply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: a, ownerReferences: [{apiVersion: x.example.com/v1, kind: Nothing, name: x, uid: x}]}}`)
		mustApply(`{apiVersion: v1, kind: Namespace, metadata: {name: b, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: x, uid: x}]}}`)
		Expect(c.GC.Collect(ctx)).To(BeFalse())
		Expect(c.Mirror.Snapshot()).To(HaveLen(2))
	})

	It("lets a claim go once no Pod uses it", func() {
		pod := mustApply(`{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {nodeName: one, containers: [{name: c, image: i}],
			volumes: [{name: v, persistentVolumeClaim: {claimName: claim}}]}}`)
		volume := mustApply(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: v},
			spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /v}}}`)
		Expect(c.Writer.Delete(ctx, mustApply(claim), "")).To(Succeed())
		Expect(c.GC.Collect(ctx)).To(BeFalse())
		Expect(c.Writer.Delete(ctx, pod, "")).To(Succeed())
		Expect(c.Writer.Delete(ctx, volume, "")).To(Succeed())
		Expect(c.GC.Collect(ctx)).To(BeTrue())
		Expect(c.Mirror.Snapshot()).To(BeEmpty())
	})
})
