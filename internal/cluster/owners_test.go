package cluster_test

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/model/object"
)

// crossing is an owner, which is deleted, and a dependent in another scope or with an odd reference.
// A namespace makes an object a ConfigMap, and none a ClusterRole.
type crossing struct {
	name                 string
	ownerIn, dependentIn string
	propagation          metav1.DeletionPropagation
	edit                 func(*metav1.OwnerReference)
	// stray adds a reference that cannot be followed.
	stray bool
	// left is what remains, with a < for each reference.
	left []string
}

func blocking(ref *metav1.OwnerReference) { ref.BlockOwnerDeletion = new(true) }

var crossings = []crossing{
	{name: "up", ownerIn: "default", left: []string{"dependent<"}},
	{name: "up-foreground", ownerIn: "default", propagation: foreground, left: []string{"dependent<"}},
	{name: "up-blocking", ownerIn: "default", propagation: foreground, edit: blocking, left: []string{"dependent<", "owner"}},
	{name: "up-orphan", ownerIn: "default", propagation: orphan, left: []string{"dependent"}},
	{name: "down", dependentIn: "default"},
	{name: "down-blocking", dependentIn: "default", propagation: foreground, edit: blocking},
	{name: "cluster-scoped"},
	{name: "sideways", ownerIn: "default", dependentIn: "kube-public"},
	{name: "stray", stray: true, left: []string{"dependent<<"}},
	{name: "stray-foreground", stray: true, propagation: foreground, left: []string{"dependent<<"}},
	{name: "old-version", edit: func(ref *metav1.OwnerReference) { ref.APIVersion += "beta1" }, left: []string{"dependent<"}},
	{name: "lower-case", edit: func(ref *metav1.OwnerReference) { ref.Kind = strings.ToLower(ref.Kind) }},
}

func (x crossing) member(role, namespace string) *unstructured.Unstructured {
	if namespace == "" {
		return parse(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %s.%s}}`, x.name, role)
	}
	return parse(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s.%s, namespace: %s}}`, x.name, role, namespace)
}

func (x crossing) create(on *cluster.Cluster) {
	owner, dependent := x.member("owner", x.ownerIn), x.member("dependent", x.dependentIn)
	Expect(on.Writer.Apply(ctx, owner)).To(Succeed())
	Expect(on.Mirror.Sync(ctx)).To(Succeed())
	uid := byPath(on.Mirror.Snapshot())[object.KeyOf(owner).Path()].GetUID()
	refs := []metav1.OwnerReference{{APIVersion: owner.GetAPIVersion(), Kind: owner.GetKind(), Name: owner.GetName(), UID: uid}}
	if x.edit != nil {
		x.edit(&refs[0])
	}
	if x.stray {
		refs = append(refs, metav1.OwnerReference{APIVersion: "v1", Kind: "Secret", Name: x.name, UID: "stray-" + uid})
	}
	dependent.SetOwnerReferences(refs)
	Expect(on.Writer.Apply(ctx, dependent)).To(Succeed())
}

func (x crossing) delete(on *cluster.Cluster) {
	Expect(on.Writer.Delete(ctx, object.KeyOf(x.member("owner", x.ownerIn)), x.propagation)).To(Succeed())
}

func crossingsLeft(on *cluster.Cluster) map[string][]string {
	left := map[string][]string{}
	for _, obj := range on.Mirror.Snapshot() {
		if name, role, ok := strings.Cut(obj.GetName(), "."); ok {
			left[name] = append(left[name], role+strings.Repeat("<", len(obj.GetOwnerReferences())))
			slices.Sort(left[name])
		}
	}
	return left
}

func crossingsWanted() map[string][]string {
	want := map[string][]string{}
	for _, x := range crossings {
		if x.left != nil {
			want[x.name] = x.left
		}
	}
	return want
}

var _ = Describe("Owner references", func() {
	It("are followed across scopes as Kubernetes follows them", func() {
		for _, x := range crossings {
			x.create(c)
			x.delete(c)
		}
		Expect(c.GC.Collect(ctx)).To(BeTrue())
		Expect(crossingsLeft(c)).To(Equal(crossingsWanted()))
	})

	It("dangle when the owner is in another namespace", func() {
		crossing{name: "sideways", ownerIn: "default", dependentIn: "kube-public"}.create(c)
		Expect(c.GC.Collect(ctx)).To(BeTrue())
		Expect(crossingsLeft(c)).To(Equal(map[string][]string{"sideways": {"owner"}}))
	})

	It("to an owner that went with its CRD count only in its namespace", func() {
		Expect(c.Writer.Apply(ctx, widget("spec: {}"))).To(Succeed())
		const owned = `{apiVersion: %s, kind: %s, metadata: {name: a, ownerReferences: [{apiVersion: a.example.com/v1, kind: Widget, name: w}]}}`
		mustApply(owned, "v1", "ConfigMap")
		mustApply(owned, "rbac.authorization.k8s.io/v1", "ClusterRole")
		Expect(c.Writer.Delete(ctx, object.KeyOf(widgetCRD), "")).To(Succeed())
		Expect(c.GC.Collect(ctx)).To(BeTrue())
		Expect(synced()).To(And(HaveLen(1), HaveKey("ClusterRole/a")))
	})
})
