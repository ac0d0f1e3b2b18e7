package controller_test

import (
	"fmt"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// obj is a manifest, or just the name of an object.
type obj = *unstructured.Unstructured

var (
	request      = named("devportal.kuadrant.io/v1alpha1", "APIKeyRequest", "store", "consumer-demo-key-cfcc1ec5")
	autoApproval = named("devportal.kuadrant.io/v1alpha1", "APIKeyApproval", "store", "consumer-demo-key-cfcc1ec5-auto")
	enforcement  = named("v1", "Secret", "kuadrant-system", "devportal-consumer-demo-key-cfcc1ec5")

	kuadrant, route, authPolicy, planPolicy, product, value, key obj
	manualProduct, rotatedValue, movedKuadrant, approval, denial obj
)

var _ = BeforeEach(func() {
	inputs := load("../fixtures/apikey/[1-7]-*")
	kuadrant, route, authPolicy, planPolicy, product, value, key = inputs[0], inputs[1], inputs[2], inputs[3], inputs[4], inputs[5], inputs[6]
	variant := func(name string) obj { return load("../fixtures/apikey-variants/" + name + ".yaml")[0] }
	manualProduct, rotatedValue, movedKuadrant = variant("product-manual"), variant("secret-rotated"), variant("kuadrant-moved")
	approval, denial = variant("approval"), variant("denial")
})

func named(apiVersion, kind, namespace, name string) obj {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"namespace": namespace, "name": name},
	}}
}

func must[T any](v T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return v
}

// with returns o with a merge patch, written in YAML.
func with(o obj, merge string) obj {
	GinkgoHelper()
	merged := &unstructured.Unstructured{}
	Expect(merged.UnmarshalJSON(must(jsonpatch.MergePatch(must(o.MarshalJSON()), must(yaml.YAMLToJSON([]byte(merge))))))).To(Succeed())
	return merged
}

func apply(objects ...obj) {
	GinkgoHelper()
	for _, o := range objects {
		Expect(server.Writer.Apply(ctx, o)).To(Succeed())
	}
}

func applyAll() {
	GinkgoHelper()
	apply(kuadrant, route, authPolicy, planPolicy, product, value, key)
}

func patch(o obj, merge string) {
	GinkgoHelper()
	Expect(admin.Patch(ctx, o.DeepCopy(), client.RawPatch(types.MergePatchType, must(yaml.YAMLToJSON([]byte(merge)))))).To(Succeed())
}

func remove(o obj) {
	GinkgoHelper()
	Expect(admin.Delete(ctx, o.DeepCopy())).To(Succeed())
}

// collect does the garbage collector's work.
func collect() {
	GinkgoHelper()
	must(server.GC.Collect(ctx))
}

// stored returns o as the server has it, or nil.
func stored(o obj) obj {
	GinkgoHelper()
	got := named(o.GetAPIVersion(), o.GetKind(), "", "")
	err := admin.Get(ctx, client.ObjectKeyFromObject(o), got)
	if apierrors.IsNotFound(err) {
		return nil
	}
	return must(got, err)
}

// field returns the YAML of a field of the stored object.
func field(o obj, path string) string {
	GinkgoHelper()
	var v any
	if got := stored(o); got != nil {
		v, _, _ = unstructured.NestedFieldNoCopy(got.Object, strings.Split(path, ".")...)
	}
	return string(must(yaml.Marshal(v)))
}

// state returns the stored object's conditions, each as Type/Reason.
func state(o obj) string {
	GinkgoHelper()
	var conditions []struct{ Type, Reason string }
	Expect(yaml.Unmarshal([]byte(field(o, "status.conditions")), &conditions)).To(Succeed())
	var all []string
	for _, c := range conditions {
		all = append(all, fmt.Sprintf("%s/%s", c.Type, c.Reason))
	}
	return strings.Join(all, " ")
}

// keyValue returns the api_key entry of the stored Secret, or "".
func keyValue(o obj) string {
	GinkgoHelper()
	var secret corev1.Secret
	Expect(client.IgnoreNotFound(admin.Get(ctx, client.ObjectKeyFromObject(o), &secret))).To(Succeed())
	return string(secret.Data["api_key"])
}

func reaches(o obj, want string) {
	GinkgoHelper()
	Eventually(state).WithArguments(o).Should(Equal(want))
}

func gets(o obj, path, want string) {
	GinkgoHelper()
	Eventually(field).WithArguments(o, path).Should(MatchYAML(want))
}

func goes(objects ...obj) {
	GinkgoHelper()
	for _, o := range objects {
		Eventually(stored).WithArguments(o).Should(BeNil())
	}
}

func holds(secret obj, want string) {
	GinkgoHelper()
	Eventually(keyValue).WithArguments(secret).Should(Equal(want))
}

// approvedAutomatically waits for the last write of each loop.
func approvedAutomatically() {
	GinkgoHelper()
	reaches(key, "Approved/Approved")
	reaches(request, "Approved/Approved")
	reaches(autoApproval, "Valid/Valid")
}
