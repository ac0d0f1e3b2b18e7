package install

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/webhook"
)

// Placement is what a run puts in the cluster for a normalized install, in this order.
type Placement struct {
	// Lasting are built-in objects that do nothing by themselves, and may stay from one run to the next.
	Lasting scenario.Objects
	// Scaffolding are the Deployments, which never make a Pod, and the Pods that programs may look themselves up in.
	Scaffolding scenario.Objects
	// Last are custom resources, admission policies and Services. A Service that stayed would keep its address, and no run would learn that this varies.
	Last scenario.Objects
}

// Place works out the objects. pair is the controller's serving certificate. With hasNodes there are no Pods, since those would run.
func Place(spec scenario.Spec, pair webhook.KeyPair, hasNodes bool) (placement Placement, err error) {
	pods, err := podsOf(spec)
	if len(pods) == 0 {
		return placement, err
	}
	var namespaces scenario.Objects
	for _, obj := range spec.Install {
		switch key := keyOf(obj); {
		case key.IsCore("Namespace"):
			namespaces = append(namespaces, obj)
		case key.IsKind(deploymentKind):
			placement.Scaffolding = append(placement.Scaffolding, scaffolding(obj, pods, max(1, spec.Subject.Replicas), hasNodes)...)
		case !isNative(obj) || key.Group == admissionGroup || key.IsCore("Service"):
			placement.Last = append(placement.Last, obj)
		case wantsCertificate(obj):
			placement.Lasting = append(placement.Lasting, withCertificate(obj, pair))
		default:
			placement.Lasting = append(placement.Lasting, obj)
		}
	}
	placement.Lasting = slices.Concat(namespaces, Except(impliedNamespaces(pods), namespaces), placement.Lasting)
	return placement, nil
}

// impliedNamespaces are those of the Pods, which would otherwise be hidden with the scaffolding.
func impliedNamespaces(pods []*Pod) (all scenario.Objects) {
	for _, pod := range pods {
		if name := pod.Deployment.Namespace; !slices.Contains([]string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic}, name) {
			namespace := manifestOf("v1", "Namespace", &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: name}})
			all = append(all, scenario.Object{Unstructured: namespace, Source: pod.Deployment.Source})
		}
	}
	return Sort(all).Rest
}

// scaffolding pauses a Deployment, which then makes no ReplicaSet.
func scaffolding(deployment scenario.Object, pods []*Pod, replicas int, hasNodes bool) scenario.Objects {
	at := slices.IndexFunc(pods, func(p *Pod) bool {
		return p.Deployment.Name == deployment.GetName() && p.Deployment.Namespace == keyOf(deployment).Namespace && p.knowsOwnName() && !hasNodes
	})
	if at > 0 {
		replicas = 1
	}
	all := scenario.Objects{changed(deployment, func(fields map[string]any) {
		if spec := object.Field[map[string]any](fields, "spec"); spec != nil {
			spec["paused"], spec["replicas"] = true, int64(replicas)
		}
	})}
	if at >= 0 {
		for _, obj := range pods[at].ownObjects(replicas) {
			all = append(all, scenario.Object{Unstructured: obj, Source: deployment.Source})
		}
	}
	return all
}

// ownObjects are the ReplicaSet and its Pods. The UIDs of their owners are for whoever applies them to fill in.
func (p *Pod) ownObjects(replicas int) []*unstructured.Unstructured {
	d := p.Deployment
	metadata := func(name, ownerKind, owner string) metav1.ObjectMeta {
		return metav1.ObjectMeta{
			Namespace: d.Namespace, Name: name, Labels: d.Spec.Template.Labels,
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: ownerKind, Name: owner, Controller: new(true)}},
		}
	}
	all := []*unstructured.Unstructured{manifestOf("apps/v1", "ReplicaSet", &appsv1.ReplicaSet{
		ObjectMeta: metadata(p.replicaSetName(), "Deployment", d.Name),
		Spec:       appsv1.ReplicaSetSpec{Replicas: new(int32(replicas)), Selector: d.Spec.Selector, Template: d.Spec.Template},
	})}
	for replica := range replicas {
		pod := corev1.Pod{ObjectMeta: metadata(p.Name(replica), "ReplicaSet", p.replicaSetName()), Spec: d.Spec.Template.Spec}
		pod.Annotations = d.Spec.Template.Annotations
		// Admission would refuse classes that the cluster lacks.
		pod.Spec.PriorityClassName, pod.Spec.RuntimeClassName = "", nil
		pod.Spec.NodeName = cmp.Or(pod.Spec.NodeName, nodeName)
		obj := manifestOf("v1", "Pod", &pod)
		// With an address it would be in the EndpointSlices of the install's Services.
		obj.Object["status"] = map[string]any{"phase": string(corev1.PodRunning)}
		all = append(all, obj)
	}
	return all
}
