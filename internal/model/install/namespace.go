package install

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	klabels "k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// InNamespace gives a namespace to the objects that need one and have none, as kubectl apply -n does. crds add to those among them.
func InNamespace(objects, crds scenario.Objects, namespace string) scenario.Objects {
	if namespace == "" || namespace == metav1.NamespaceDefault {
		return objects
	}
	objects, crds = slices.Clone(objects), slices.Concat(crds, Sort(objects).CRDs)
	for i, obj := range objects {
		if obj.GetNamespace() == "" && !crds.IsClusterScoped(obj.Key().GroupKind()) {
			objects[i].Unstructured = obj.DeepCopy()
			objects[i].SetNamespace(namespace)
		}
	}
	return objects
}

// BoundNamespace returns the namespace that the bindings expect a workload in that has none, or has the assumed one.
// That is the assumed one if any of them names it, or none names another.
func BoundNamespace(objects scenario.Objects, assumed string) string {
	var named []string
	for _, workload := range objects {
		if !workload.Key().IsWorkload() || cmp.Or(workload.GetNamespace(), assumed) != assumed {
			continue
		}
		account := object.Field[string](workload.Object, "spec", "template", "spec", "serviceAccountName")
		for _, binding := range objects {
			for _, subject := range accountsOf(binding) {
				if subject.Name == account && subject.Namespace != "" {
					named = append(named, subject.Namespace)
				}
			}
		}
	}
	if len(named) == 0 || slices.Contains(named, cmp.Or(assumed, metav1.NamespaceDefault)) {
		return assumed
	}
	return named[0]
}

// watchSetting matches a variable or a flag that says where to watch, and takes the first namespace.
var watchSetting = regexp.MustCompile(`(?i)(?:^|\s)(?:\w*watch\w*namespaces?=|--?(?:[\w-]*watch[\w-]*namespaces?|namespaces)[= ])([a-z0-9][a-z0-9-]*)(?:,|\s|$)`)

// WatchedNamespace returns a namespace in which the controller sees a kind, or "" if it sees it in all.
// Its roles say so, or else its variables and arguments.
func (p *Pod) WatchedNamespace(spec scenario.Spec, kind schema.GroupKind) string {
	if listed := p.listsIn(spec, kind); len(listed) > 0 && !slices.Contains(listed, "") {
		if slices.Contains(listed, metav1.NamespaceDefault) {
			return metav1.NamespaceDefault
		}
		return listed[0]
	}
	launch, _ := p.Launch(Node{}, 0) // It has been checked.
	for _, match := range watchSetting.FindAllStringSubmatch(strings.Join(slices.Concat(launch.Env, launch.Args), "  "), -1) {
		if !slices.Contains([]string{"true", "false", "all"}, match[1]) {
			return match[1]
		}
	}
	return ""
}

// listsIn returns the namespaces in which the Pod's account may list a custom kind, with "" for all.
func (p *Pod) listsIn(spec scenario.Spec, kind schema.GroupKind) (namespaces []string) {
	isOwn := func(namespace, name string) bool { return namespace+"/"+name == p.ServiceAccount() }
	for _, grant := range grantsOf(slices.Concat(spec.Install, spec.Given), isOwn) {
		if grant.Allows("list", spec.CRDs.Definition(kind), "") {
			namespaces = append(namespaces, grant.Namespace)
		}
	}
	return namespaces
}

// SampleNamespace returns where the samples go that name no namespace: where the controller watches their kinds.
func SampleNamespace(spec scenario.Spec, samples scenario.Objects) string {
	pod, _ := PodOf(spec, "") // The install has been checked.
	for _, sample := range samples {
		if kind := sample.Key().GroupKind(); pod != nil && !isNative(sample) && !spec.CRDs.IsClusterScoped(kind) {
			return pod.WatchedNamespace(spec, kind)
		}
	}
	return ""
}

// Exemptions warns of the samples that a webhook is meant for, and does not see in their namespace.
func Exemptions(spec scenario.Spec, samples scenario.Objects) (notes []Note) {
	n, known := normalizer{}, byKey(slices.Concat(spec.Install, spec.Given, samples))
	for _, sample := range samples {
		kind, namespace := sample.Key().GroupKind(), keyOf(sample).Namespace
		labels := map[string]string{corev1.LabelMetadataName: namespace}
		if declared, found := known[object.Key{Kind: "Namespace", Namespace: metav1.NamespaceDefault, Name: namespace}]; found {
			maps.Copy(labels, declared.GetLabels())
		}
		resource := object.Field[string](spec.CRDs.Definition(kind), "names", "plural")
		isFor := func(rule admissionv1.RuleWithOperations) bool {
			return slices.Contains(rule.APIGroups, kind.Group) && (slices.Contains(rule.Resources, resource) || slices.Contains(rule.Resources, "*"))
		}
		for _, configuration := range spec.Webhooks {
			for _, hook := range read[admissionv1.ValidatingWebhookConfiguration](configuration.Unstructured).Webhooks {
				selector, err := metav1.LabelSelectorAsSelector(cmp.Or(hook.NamespaceSelector, &metav1.LabelSelector{}))
				if err == nil && !spec.CRDs.IsClusterScoped(kind) && slices.ContainsFunc(hook.Rules, isFor) && !selector.Matches(klabels.Set(labels)) {
					n.note(true, "the webhook %s sees no %s in the namespace %s, which its namespaceSelector excludes; give the samples another", hook.Name, kind.Kind, namespace)
				}
			}
		}
	}
	return n.notes
}
